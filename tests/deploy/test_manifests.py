"""The Compose file and the Kubernetes manifests are only validated: neither engine runs here."""

import json
import re
from pathlib import Path

import kubernetes.client
import pytest
import yaml
from images import output

DEPLOY = Path(__file__).parents[2] / "deploy"
PLAIN = {"str": str, "int": int, "bool": bool, "list": list, "object": object}


def validate(value, kind):
    """Against the client's models of the API, which refuse a missing field as they are made."""
    if kind in PLAIN:
        assert isinstance(value, PLAIN[kind]), f"{value!r} is no {kind}"
        return value
    if items := re.fullmatch(r"list\[(.*)]", kind):
        return [validate(item, items[1]) for item in validate(value, "list")]
    if values := re.fullmatch(r"dict[(\[]str, (.*)[)\]]", kind):
        return {key: validate(item, values[1]) for key, item in value.items()}
    model = getattr(kubernetes.client, kind)
    fields = {written: name for name, written in model.attribute_map.items()}
    assert set(value) <= set(fields), f"{kind} has no {set(value) - set(fields)}"
    return model(**{fields[key]: validate(item, model.openapi_types[fields[key]]) for key, item in value.items()})


@pytest.fixture
def objects():
    documents = [each for path in (DEPLOY / "kubernetes").iterdir() for each in yaml.safe_load_all(path.read_text())]
    return {(each["kind"], each["metadata"]["name"]): validate(each, f"V1{each['kind']}") for each in documents}


def test_kubernetes_manifests(objects):
    with pytest.raises(AssertionError):
        validate({"livenesProbe": {}, "name": "misspelt"}, "V1Container")

    config = yaml.safe_load(objects["ConfigMap", "glidepath"].data["glidepath.yaml"])
    pod = objects["StatefulSet", "glidepath"].spec.template.spec
    assert {port.name: f"0.0.0.0:{port.container_port}" for port in pod.containers[0].ports} == {
        name: config[name]["listen"] for name in ("stage", "monitor")}
    mounted = pod.volumes[0].projected.sources[1].secret.items
    assert {item.key for item in mounted} == set(objects["Secret", "glidepath"].string_data)
    assert {item.path.removesuffix("/token") for item in mounted} == {
        config["pool"]["token_dir"], config["pool"]["pilot_signing_key"], config["factories"][0]["token_dir"],
        config["credentials"][0]["file"]}


def test_the_two_pods_are_the_two_instances_and_never_go_together(objects):
    config = yaml.safe_load(objects["ConfigMap", "glidepath"].data["glidepath.yaml"])
    pods = objects["StatefulSet", "glidepath"].spec
    assert config["ha"] == {"instances": [f"glidepath-{n}.{pods.service_name}" for n in range(pods.replicas)]}
    assert pods.replicas == 2 and [claim.metadata.name for claim in pods.volume_claim_templates] == ["state"]

    names, stage = objects["Service", pods.service_name].spec, objects["Service", "glidepath-stage"].spec
    assert names.cluster_ip == "None" and names.publish_not_ready_addresses and not stage.publish_not_ready_addresses
    pod, budget = pods.template.spec, objects["PodDisruptionBudget", "glidepath"].spec
    [apart] = pod.affinity.pod_anti_affinity.required_during_scheduling_ignored_during_execution
    for selector in (names.selector, stage.selector, budget.selector.match_labels, apart.label_selector.match_labels):
        assert selector == pods.template.metadata.labels
    assert budget.max_unavailable == 1
    # A stop takes up to 5 s after the hook.
    assert int(pod.containers[0].lifecycle.pre_stop._exec.command[1]) + 5 < pod.termination_grace_period_seconds


def test_compose_file():
    project = json.loads(output("docker-compose", "config", "--format=json", cwd=DEPLOY / "container"))
    assert {volume["target"] for volume in project["services"]["glidepath"]["volumes"]} == {
        "/etc/glidepath", "/var/lib/glidepath"}
