# The first process of the cluster's namespaces. It is given PROGRAMS, NODE_IP, REGISTRY and TOKEN,
# and finds tls.crt, tls.key and kubeconfig in the working directory.
set -euo pipefail
PATH=$PROGRAMS/bin:/usr/sbin:/usr/bin:/sbin:/bin

# Mounted afresh, each cgroup hierarchy has the cluster's own cgroup as its root.
hierarchies=$(grep -E '^\S+ /sys/fs/cgroup/\S+ cgroup2? ' /proc/mounts)
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r _ target type options _; do
	mkdir "$target"
	mount -t "$type" -o "$options" "$type" "$target"
done <<<"$hierarchies"

# What the programs write at fixed paths goes to scratch space. That includes the kernel settings
# that the kubelet changes, which no namespace covers.
mount -t tmpfs tmpfs /run
for dir in /var/lib /var/log; do
	mkdir -p "scratch$dir"
	mount --bind "scratch$dir" "$dir"
done
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
	cat "/proc/sys/$setting" >"scratch/${setting//\//.}"
	mount --bind "scratch/${setting//\//.}" "/proc/sys/$setting"
done
mount --make-rshared /

# There is no route out of this network.
hostname node
ip link set lo up
ip link add node type bridge
ip address add "$NODE_IP/32" dev node
ip link set node up
touch network-up

mkdir cni
cat >cni/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "pods", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "ranges": [[{"subnet": "10.244.0.0/24"}]]}
}]}
END
cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$REGISTRY/pause:1"
disable_apparmor = true
# Without CAP_SYS_RESOURCE no sandbox starts otherwise.
restrict_oom_score_adj = true
cni = {bin_dir = "$PROGRAMS/usr/lib/cni", conf_dir = "$PWD/cni"}
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
tlsCertFile: $PWD/tls.crt
tlsPrivateKeyFile: $PWD/tls.key
cgroupDriver: cgroupfs
cgroupRoot: /
volumePluginDir: /run/volume-plugins
resolvConf: ""
makeIPTablesUtilChains: false
failSwapOn: false
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
registryPullQPS: 0
# Tests ask for slivers of CPU, so that many Pods fit, and are not held to them.
cpuCFSQuota: false
END
echo "$TOKEN,admin,admin,system:masters" >tokens.csv

run() { "$@" >"$1.log" 2>&1 & }
run containerd --config containerd.toml
run etcd --data-dir /run/etcd
run kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$NODE_IP" --service-cluster-ip-range 10.96.0.0/24 \
	--tls-cert-file tls.crt --tls-private-key-file tls.key --token-auth-file tokens.csv --authorization-mode RBAC \
	--service-account-key-file tls.key --service-account-signing-key-file tls.key --service-account-issuer https://example.com \
	--kubelet-preferred-address-types InternalIP --disable-admission-plugins TaintNodesByCondition
until kubectl --kubeconfig kubeconfig get --raw /readyz >/dev/null 2>&1; do sleep 0.3; done
run kubelet --kubeconfig kubeconfig --config kubelet.yaml --node-ip "$NODE_IP"
run kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port 0
run kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
	--controllers serviceaccount-controller,garbage-collector-controller,resourcequota-controller \
	--flex-volume-plugin-dir /run/volume-plugins
wait
