package kubernetes

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"cadence/internal/runtime"
)

// The Pod's own containers. A sidecar's has the name of its service.
const (
	installerName = "cadence-install"
	workerName    = "cadence-worker"
)

// Where the worker's container finds the cadence binary.
const (
	binaryVolume = "cadence"
	binaryDir    = "/.cadence"
	binaryPath   = binaryDir + "/cadence"
)

const (
	// settleSeconds is how long a sidecar must last before the kubelet goes on to the next container.
	settleSeconds = 1
	// noticeSeconds holds TERM back from the supervisor of a deleted Pod. The server thus finds the
	// lease lost, and starts it again, before the supervisor can report its work as failed.
	noticeSeconds = 2
	// evictionSeconds is the grace of a Pod that someone else deletes. It has room for the down hook.
	evictionSeconds = 40
)

// tokenKey is the lease's token in the Secret.
const tokenKey = "token"

// serviceScript runs a sidecar's command, which is its first argument. After a success it blocks on
// its idle standard input, since the kubelet would run a set-up job again and again. The trap is
// there because a container's first process ignores TERM otherwise.
const serviceScript = `trap 'exit 0' TERM; /bin/sh -c "$1" & wait $! && read -r _`

func (r *Runtime) metadata(worker runtime.Worker) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: r.name(worker), Labels: worker.Labels(r.config.Install)}
}

func (r *Runtime) pod(spec runtime.Spec) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: r.metadata(spec.Worker),
		Spec: corev1.PodSpec{
			InitContainers:                []corev1.Container{r.installer(spec)},
			Containers:                    []corev1.Container{r.worker(spec)},
			Volumes:                       []corev1.Volume{{Name: binaryVolume, EmptyDir: &corev1.EmptyDirVolumeSource{}}},
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: new(int64(evictionSeconds)),
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			NodeSelector:                  map[string]string{corev1.LabelOSStable: string(corev1.Linux)},
			SecurityContext:               &corev1.PodSecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}},
		},
	}
	for _, name := range r.config.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	var hostnames []string
	for _, sidecar := range spec.Sidecars {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, service(pod.Name, sidecar))
		hostnames = append(hostnames, sidecar.Name)
	}
	if len(hostnames) > 0 {
		pod.Spec.HostAliases = []corev1.HostAlias{{IP: "127.0.0.1", Hostnames: hostnames}}
	}
	return pod
}

// installer has the worker's size, so that it adds nothing to what the Pod asks of a node.
func (r *Runtime) installer(spec runtime.Spec) corev1.Container {
	container := confined(installerName, spec.Container)
	container.Image = r.config.Image
	container.Command = []string{"cp", literal(r.config.Binary), binaryPath}
	container.VolumeMounts = []corev1.VolumeMount{{Name: binaryVolume, MountPath: binaryDir}}
	return container
}

// worker starts by way of the shell, so that an image without one fails before the lease is claimed.
func (r *Runtime) worker(spec runtime.Spec) corev1.Container {
	container := confined(workerName, spec.Container)
	container.Command = []string{"/bin/sh", "-c", "exec " + binaryPath + " worker run"}
	container.Env = []corev1.EnvVar{
		{Name: "CADENCE_URL", Value: literal(r.config.WorkerURL)},
		{Name: "CADENCE_LEASE_ID", Value: strconv.FormatInt(spec.LeaseID, 10)},
		fromSecret("CADENCE_TOKEN", r.name(spec.Worker), tokenKey),
	}
	container.VolumeMounts = []corev1.VolumeMount{{Name: binaryVolume, MountPath: binaryDir, ReadOnly: true}}
	container.Lifecycle = &corev1.Lifecycle{PreStop: sleep(noticeSeconds)}
	return container
}

// service is a native sidecar: the kubelet starts it before the worker, and stops it after.
func service(secret string, sidecar runtime.Sidecar) corev1.Container {
	container := confined(sidecar.Name, sidecar.Container)
	container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	container.Lifecycle = &corev1.Lifecycle{PostStart: sleep(settleSeconds)}
	if sidecar.Command != "" {
		container.Command = []string{"/bin/sh", "-c", literal(serviceScript), "sh", literal(sidecar.Command)}
		container.Stdin = true
	}
	for _, name := range slices.Sorted(maps.Keys(sidecar.Env)) {
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: literal(sidecar.Env[name])})
	}
	for i, name := range slices.Sorted(maps.Keys(sidecar.Secrets)) {
		container.Env = append(container.Env, fromSecret(name, secret, secretKey(sidecar, i)))
	}
	return container
}

// confined describes a container with the limits that all of a Pod's containers share.
func confined(name string, size runtime.Container) corev1.Container {
	resources := corev1.ResourceList{}
	if size.Millicpus > 0 {
		resources[corev1.ResourceCPU] = *resource.NewMilliQuantity(size.Millicpus, resource.DecimalSI)
	}
	if size.MemoryBytes > 0 {
		resources[corev1.ResourceMemory] = *resource.NewQuantity(size.MemoryBytes, resource.BinarySI)
	}
	return corev1.Container{
		Name:            name,
		Image:           size.Image,
		ImagePullPolicy: corev1.PullIfNotPresent,
		Resources:       corev1.ResourceRequirements{Requests: resources, Limits: resources},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"NET_RAW"}},
		},
	}
}

// secret holds what must not show in the Pod. The Pod owns it, so it never outlasts the Pod.
func (r *Runtime) secret(spec runtime.Spec, owner *corev1.Pod) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: r.metadata(spec.Worker), Immutable: new(true), Data: map[string][]byte{tokenKey: []byte(spec.Token)}}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: owner.Name, UID: owner.UID}}
	for _, sidecar := range spec.Sidecars {
		for i, name := range slices.Sorted(maps.Keys(sidecar.Secrets)) {
			secret.Data[secretKey(sidecar, i)] = []byte(sidecar.Secrets[name])
		}
	}
	return secret
}

// secretKey goes by a variable's place in order, because its name may be too long for a key.
func secretKey(sidecar runtime.Sidecar, place int) string {
	return fmt.Sprintf("%s.%d", sidecar.Name, place)
}

func fromSecret(variable, secret, key string) corev1.EnvVar {
	return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{Name: secret, Key: key},
	}}
}

func sleep(seconds int64) *corev1.LifecycleHandler {
	return &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}}
}

// literal keeps the kubelet from expanding $(NAME) and $$ in a command or a variable's value.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }
