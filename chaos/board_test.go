//go:build linux

package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/testkit"
)

const (
	workflowKey   = "line"
	lastStage     = "done"
	containerPool = "boxed"
	// A task's type says where its second stage is worked.
	inProcess, inContainer = "process", "container"

	// Each ceiling is below the sum of those beneath it, so that all of them come to bind.
	workersPerPool, leasesPerWorker = 2, 3
	poolSize, containerPoolSize     = 5, 2
	spaceVCPUs, instanceVCPUs       = 12, 14
	// One task in rivalOneIn goes to a second space, which competes for the instance's vCPU.
	rivalOneIn = 4
)

// stages are worked in order, each by the external pool of its name.
var stages = []string{"build", "test", "review"}

// work is every stage's command. It keeps a record of its own, which a container can only print.
// During a round each worker process always has one long lease, so that every fault finds work under way.
const work = `
mark() { echo "mark $1 $CADENCE_LEASE_ID" >>"${RUN_DIR:-/dev}/${MARKS:-stdout}"; }
fail() { mark fail; exit 3; }
mark start
if [ -z "$RUN_DIR" ]; then
	sleep 2
elif [ -e "$RUN_DIR/storm" ] && mkdir "$RUN_DIR/$WORKER.long" 2>/dev/null; then
	n=0
	while [ $((n += 1)) -le 20 ] && [ -e "$RUN_DIR/storm" ]; do sleep 1; done
	rmdir "$RUN_DIR/$WORKER.long"
fi
case $STAGE:$CADENCE_TASK_KEY in
test:*) cadence comments create --body "lease $CADENCE_LEASE_ID" >/dev/null && mark wrote || fail ;;
review:*13) fail ;;
esac
mark end
`

// buildBoard gives a space its workflow, that many workers for each pool and, given an engine, containers.
func (r *run) buildBoard(s rig.Space, workers int, docker *dockerEngine) {
	order := slices.Concat(stages, []string{lastStage})
	s.Workflow(workflowKey, order...)
	staff := func(stage, name string, scope op.RuleScope, where func(*op.VersionFields), adjust ...func(*op.PoolCreate)) op.Pool {
		env := testkit.WithEnv(op.EnvVar{Name: "STAGE", Source: op.EnvLiteral, Value: stage})
		version := s.Runner(name, env, where, func(v *op.VersionFields) { v.Command = op.Set(work) })
		pool := s.Pool(name, append(adjust, testkit.Pinning(version))...)
		s.Rule(op.StageRuleCreate{StageID: op.Ref(stage), Kind: op.RuleAssignment, PoolID: op.ID(pool.ID), Scope: scope})
		return pool
	}
	for i, stage := range stages {
		var scope op.RuleScope
		if i == 1 {
			scope.TaskType = inProcess
		}
		pool := staff(stage, stage, scope, func(*op.VersionFields) {}, testkit.Sized(poolSize))
		token := s.PoolToken(pool.ID).Token
		s.Sentinel(op.Ref(stage), op.NoneRequired, op.Ref(order[i+1]))
		for range workers {
			w := &worker{space: s.Space, pool: pool, token: token}
			r.t.Cleanup(func() { w.stop(os.Kill) })
			require.NoError(r.t, r.startWorker(w))
			r.workers = append(r.workers, w)
		}
	}
	if docker != nil {
		staff(stages[1], containerPool, op.RuleScope{TaskType: inContainer}, docker.register(s), testkit.InContainers, testkit.Sized(containerPoolSize))
	}
}

// worker is a place in a pool's staff, which one `cadence worker run` after another fills.
type worker struct {
	daemon
	space, token string
	pool         op.Pool
	// name is the present process's.
	name string
}

func (r *run) startWorker(w *worker) error {
	w.name = fmt.Sprint(w.pool.Name, "-", r.processes.Add(1))
	w.daemon = daemon{
		args: []string{
			rig.Binary("cadence"), "worker", "run", "--pool", w.pool.Name, "--concurrency", fmt.Sprint(leasesPerWorker), "--pass-env", "RUN_DIR,MARKS,WORKER",
		},
		env: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + r.workDir, "TMPDIR=" + r.workDir, "RUN_DIR=" + r.workDir, "MARKS=" + marksFile, "WORKER=" + w.name,
			"CADENCE_URL=" + r.proxy(w.name), "CADENCE_TOKEN=" + w.token, "CADENCE_SPACE=" + w.space,
		},
		logFile: filepath.Join(r.dir, w.name+".log"),
	}
	return w.start()
}
