package op

import "time"

// Worker is a named agent, runner or classifier. What it runs is in its versions.
type Worker struct {
	ID          int64      `json:"id" col:"ID"`
	Key         string     `json:"key" col:"KEY"`
	Kind        WorkerKind `json:"kind" col:"KIND"`
	Name        string     `json:"name" col:"NAME"`
	Description *string    `json:"description"`
	CreatedAt   time.Time  `json:"created_at"`
}

// Label is how something new describes itself to people.
type Label struct {
	Name        string `json:"name" rule:"required,format=line,max=200" doc:"What people call it."`
	Description string `json:"description,omitempty" rule:"max=1048576" doc:"What it is for."`
}

// Relabel changes how something describes itself.
type Relabel struct {
	Name        *string          `json:"name,omitempty" rule:"format=line,min=1,max=200" doc:"A new name."`
	Description Nullable[string] `json:"description,omitzero" rule:"max=1048576" doc:"A new description, or null."`
}

// WorkerRegister makes a worker.
type WorkerRegister struct {
	InSpace
	Kind WorkerKind `json:"kind" rule:"required" doc:"What it is. This never changes."`
	Key  string     `json:"key" rule:"required,format=key,max=64" doc:"Unique in the space."`
	Label
}

// WorkerUpdate renames a worker.
type WorkerUpdate struct {
	ByID
	Key *string `json:"key,omitempty" rule:"format=key,max=64" doc:"A new key. Refused while the worker has an active lease."`
	Relabel
}

const workerPath = spacePath + "/workers/:id"

// The operations on workers.
var (
	WorkersRegister = declare[WorkerRegister, Worker](Decl{
		Name: "workers_register", Summary: "Register an agent, a runner or a classifier. A key that is taken gives the worker that has it.",
		Access: admins, Routes: create(spacePath + "/workers"),
	})
	WorkersGet = declare[ByID, Worker](Decl{
		Name: "workers_get", Summary: "Show a worker.",
		Effect: Reads, Access: readers, Routes: get(workerPath),
	})
	WorkersList = declare[SpacePage, List[Worker]](Decl{
		Name: "workers_list", Summary: "List the space's workers.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/workers"),
	})
	WorkersUpdate = declare[WorkerUpdate, Worker](Decl{
		Name: "workers_update", Summary: "Change a worker's name, description or key.",
		Access: admins, Routes: patch(workerPath),
	})
	WorkersDelete = declare[ByID, Deleted](Decl{
		Name: "workers_delete", Summary: "Delete a worker and its versions, if no pool pins it and it never had a lease.",
		Access: admins,
	})
)
