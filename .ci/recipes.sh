#!/usr/bin/env bash
# Validates the workflow with actionlint, and the Job against a kube-apiserver and a Job
# controller of its own on the loopback interface. internal/testutil/e2e runs the recipe for GNU parallel.
# Needs actionlint, kube-apiserver, kube-controller-manager, kubectl, etcd, openssl and python3.
set -euo pipefail
cd "$(dirname "$0")/../docs/recipes"

actionlint workflow.yml
sed 's/matrix\.shard/matrix.none/' workflow.yml | actionlint - >/dev/null && { echo "actionlint accepts anything"; exit 1; }

tmp=$(mktemp -d)
servers=()
trap 'kill -KILL "${servers[@]}" 2>/dev/null || true; wait 2>/dev/null; rm -rf "$tmp"' EXIT
read -r client peer port < <(python3 -c '
import socket
print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]])')
token=$(openssl rand -hex 16)
echo "$token,admin,1,system:masters" >"$tmp/tokens"
openssl genrsa -out "$tmp/key" 2048 2>/dev/null

etcd --data-dir "$tmp/etcd" --listen-client-urls "http://127.0.0.1:$client" --advertise-client-urls "http://127.0.0.1:$client" \
	--listen-peer-urls "http://127.0.0.1:$peer" &>"$tmp/etcd.log" &
servers+=($!)
kube-apiserver --etcd-servers "http://127.0.0.1:$client" --cert-dir "$tmp" --token-auth-file "$tmp/tokens" \
	--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" --endpoint-reconciler-type none \
	--service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://127.0.0.1 \
	--service-account-key-file "$tmp/key" --service-account-signing-key-file "$tmp/key" &>"$tmp/apiserver.log" &
servers+=($!)

kube() {
	kubectl --kubeconfig /dev/null --cache-dir "$tmp/cache" --server "https://127.0.0.1:$port" \
		--certificate-authority "$tmp/apiserver.crt" --token "$token" --request-timeout 10s "$@"
}
until [[ -f $tmp/apiserver.crt ]] && kube get namespace default &>/dev/null; do
	((SECONDS < 120)) || { tail "$tmp"/*.log; exit 1; }
	sleep 1
done
kube create --validate=strict --warnings-as-errors -f job.yaml
# A limit for each index means nothing in a Job without indexes.
sed '/completionMode/d' job.yaml | { kube create --dry-run=server -f - 2>&1 || true; } | grep 'requires indexed completion mode' >/dev/null

cat >"$tmp/kubeconfig" <<EOF
current-context: local
contexts: [{name: local, context: {cluster: local, user: admin}}]
clusters: [{name: local, cluster: {server: "https://127.0.0.1:$port", certificate-authority: "$tmp/apiserver.crt"}}]
users: [{name: admin, user: {token: "$token"}}]
EOF
kube-controller-manager --kubeconfig "$tmp/kubeconfig" --controllers job,serviceaccount --leader-elect=false \
	--secure-port 0 &>"$tmp/controller.log" &
servers+=($!)
uid=$(kube get job unravel -o jsonpath='{.metadata.uid}')
until (($(kube get pods -o name | wc -l) == 8)); do
	((SECONDS < 240)) || { tail "$tmp"/*.log; exit 1; }
	sleep 1
done
# No kubelet runs, so work out each pod's variables as it would: in order, each from those before it.
kube get pods -o json | python3 -c '
import json, re, sys
got = set()
for pod in json.load(sys.stdin)["items"]:
    env = {}
    for entry in pod["spec"]["containers"][0]["env"]:
        if "valueFrom" in entry:
            field, key = re.fullmatch(r"metadata\.(\w+)\[.(.*).\]", entry["valueFrom"]["fieldRef"]["fieldPath"]).groups()
            env[entry["name"]] = pod["metadata"][field][key]
        else:
            env[entry["name"]] = re.sub(r"\$\((\w+)\)", lambda name: env[name[1]], entry["value"])
    got.add((env["UNRAVEL_SHARD"], env["UNRAVEL_REPORTS"]))
assert got == {(f"{i}/8", "/reports/" + sys.argv[1]) for i in range(8)}, got' "$uid"
echo "the recipes are valid"
