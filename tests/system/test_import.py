"""`glidepath import`, on files of our own with the traits of real ones. They seed the fuzzer too."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest
import yaml

GLIDEPATH = os.environ.get("GLIDEPATH", "glidepath")
SAMPLES = Path(__file__).parent.parent / "fuzz/corpus/frontend"
OLD = (SAMPLES / "untidy-3.10.xml").read_text()
NEW = (SAMPLES / "generators-3.11.xml").read_text()
PASSWORDS = "/var/lib/gwms-frontend/passwords.d"


def run_import(xml, *options):
    data = xml if isinstance(xml, bytes) else xml.encode()
    done = subprocess.run([GLIDEPATH, "import", *options, "-"], input=data, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def imported(xml, *options):
    code, text, notes = run_import(xml, *options)
    assert code == 0, notes
    return yaml.safe_load(text), text, notes


def changed(xml, old, new):
    assert old in xml
    return xml.replace(old, new, 1)


def line_of(xml, words):
    return xml[: xml.index(words)].count("\n") + 1


@pytest.fixture
def check(tmp_path):
    for name in ("check.sh", "wrap.sh", "tools.tar.gz"):
        (tmp_path / name).write_bytes(gzip.compress(b""))

    def run(text, command=("check", "--offline")):
        (tmp_path / "c.yaml").write_text(text.replace("/vo/", f"{tmp_path}/"))
        return subprocess.run([GLIDEPATH, *command, "--config", tmp_path / "c.yaml"], capture_output=True, text=True)

    return run


def test_an_untidy_file_keeps_its_behaviour_and_passes_check(check):
    config, text, notes = imported(OLD)
    assert check(text).returncode == 0
    assert (config["name"], config["security_name"], config["interval"]) == ("myvo", "MyVO", "4m")
    assert config["stage"] == {
        "url": "http://frontend.example.org/stage/frontend_myvo",
        "dir": "/srv/stage/frontend_myvo",
        "collectors": ["cm.example.org:9620-9630"],
        "ccbs": [["ccb1.example.org", "ccb2.example.org"]],
    }
    assert config["pool"]["pilot_signing_key"] == f"{PASSWORDS}/POOLKEY"
    assert config["pool"]["pilot_token_lifetime"] == "2d"
    assert len(config["factories"]) == 1 and config["idle_vms_total"] == {"curb": 3000}
    assert not {"ramp_up_attenuation", "credential_ids", "entries", "unresolved"} & set(config)
    assert "JobUniverse==5" in config["jobs"] and config["start"] == r'regexp("a\.b", Owner)'
    assert config["attrs"] == {
        "VO": "MYVO",
        "MEMORY": {"value": 2000, "parameter": False, "glidein_publish": True},
        "RANKING": {"value": "a,b (", "type": "expr"},
        "ONE": "1",
    }
    assert config["files"] == [
        {"path": "/vo/check.sh", "executable": True, "period": "10m", "prefix": "NOPREFIX", "after_entry": False},
        {"path": "/vo/wrap.sh", "wrapper": True},
        {"path": "/vo/tools.tar.gz", "untar": {"dir": "../tools"}, "path_attr": "TOOLS"},
    ]

    assert list(config["groups"]) == ["main", "gpu", "attic"]
    main, gpu, attic = config["groups"].values()
    assert main["removal"] == {"type": "idle", "margin": 2, "wait": 4, "track_requests": True}
    assert main["match"] == "(job.Unlisted ?: 0) < 2000"
    assert main["entries"].startswith('stringListMember("MYVO"') and 'REQUIRE =!= "NEVER"' in main["entries"]
    assert gpu["entries"] == 'stringListMember("GPU", GLIDEIN_Supported_VOs)'
    assert (main["attrs"]["LABEL"], gpu["attrs"]["LABEL"], attic["enabled"]) == ("MYVO-$1", "GPU-$1", False)
    assert [each["file"] for each in main["credentials"]] == ["/vo/new.token", "/vo/old.token", "/vo/proxy"]
    assert main["credentials"][2] == {
        "type": "grid_proxy",
        "file": "/vo/proxy",
        "renew": {"command": ["/bin/renew", "my vo"], "before": "2h"},
        "trust_domain": "OSG",
        "security_class": "group_main",
    }

    for comment in ("The pool of the Zürich example.", "the old one", "what sites know us as", "no tests"):
        assert f"# {comment}\n" in text
    assert "# No credential yet.\n  gpu:" in text
    assert f"-:{line_of(OLD, '{{')}: text inside <schedds>" in notes
    for words in ("acted as true", "listed twice", "no credential", "../tools", "above its max", "GSI", "3.11 Factory"):
        assert words in notes
    assert "Unlisted is not among" in notes and "Sites is not among" not in notes


def test_the_generators_of_3_11_become_ours():
    config, _, _ = imported(NEW, "--home", "/home/fe/")
    mint = {"signing_key": "/vo/key.pem", "key_id": "17", "issuer": "https://vo.example.org", "lifetime": "2h"}
    assert config["credentials"] == [{"type": "scitoken", "name": "SciTokenGenerator", "mint": mint}]
    assert (config["credential_ids"], config["credential_sharing"]) == (3.11, "each")
    assert config["credential_parameters"] == {"project_id": "TG-1"}
    assert config["pool"]["pilot_signing_key"] == "/home/fe/cred.d/passwords.d/FRONTEND"
    assert (config["pool"]["pilot_token_lifetime"], config["pool"]["schedds"]) == ("2h", "all")
    assert config["standby"] == {"primary": "first"} and "unresolved" not in config
    assert imported(NEW, "--release", "3.10")[0]["pool"]["pilot_signing_key"] == f"{PASSWORDS}/FRONTEND"


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("(is_itb =!= true)", "((is_itb =!= true)", "unbalanced parenthesis"),
        ('job.get("Unlisted", 0)', 'job["Odd"].title()', ".title()"),
        ("<match match_expr='job.get(\"Un", "<match policy_file='/p.py' match_expr='job.get(\"Un", "/p.py"),
        ('absfname="/vo/old.token"', 'generator="homemade"', "homemade"),
        ('absfname="/vo/old.token"', 'absfname="/vo/gift" purpose="payload"', "payload"),
        ('proxy_DN="/CN=me"', 'proxy_selection_plugin="ProxyUserRR"', "ProxyUserRR"),
        ('query_expr="(is_itb', 'query_exp="(is_itb', "no attribute query_exp"),
        ("$(VO)-", "$(LABEL)-", "loop"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_with_its_line(check, old, new, words):
    xml = changed(OLD, old, new)
    line = line_of(xml, new)
    config, text, notes = imported(xml, "--release", "3.10")
    assert list(config["groups"]) == ["main", "gpu", "attic"]
    assert any(f"unresolved: -:{line}: " in note and words in note for note in notes.splitlines())
    for command in (("check", "--offline"), ("run",)):
        refused = check(text, command)
        assert refused.returncode == 2 and f"line {line} of the XML" in refused.stderr and words in refused.stderr


def test_a_passphrase_is_never_printed():
    _, text, notes = imported(changed(NEW, "'key_id'", "'key_pass': 'opensesame', 'key_id'"))
    assert "passphrase_file" in text and "opensesame" not in text + notes


def test_the_encoding_changes_nothing():
    expected = run_import(OLD)
    assert run_import(OLD.encode("utf-8-sig")) == expected
    assert run_import(OLD.replace("\n", "\r\n")) == expected
    for encoding in ("ISO-8859-1", "UTF-16", "windows-1252"):
        assert run_import(changed(OLD, "UTF-8", encoding).encode(encoding)) == expected


def test_entities_work_but_external_ones_are_never_loaded(tmp_path):
    (tmp_path / "outside").write_text("<!-- from outside -->")
    inner = '<!DOCTYPE frontend [<!ENTITY vo "named">]>' + changed(NEW, '"myvo"', '"&vo;"')
    assert imported(inner)[0]["name"] == "named"
    outer = f'<!DOCTYPE frontend [<!ENTITY x SYSTEM "{tmp_path}/outside">]>' + changed(NEW, "<groups>", "<groups>&x;")
    code, text, notes = run_import(outer)
    assert (code, text) == (2, "") and "never loaded" in notes


ENTITIES = f'<!DOCTYPE frontend [<!ENTITY a "{"a" * 50_000}">]>'
REFUSED = {
    "empty": "",
    "not valid XML": OLD[:900],
    "not <frontend>": "<glidein/>",
    "groups": "<frontend/>",
    "4 MiB": NEW + " " * (4 << 20),
    "32 deep": "<frontend>" + "<a>" * 40 + "</a>" * 40 + "</frontend>",
    "entit": ENTITIES + "<frontend>" + '<a b="&a;"/>' * 2000 + "</frontend>",
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_is_no_frontend_xml_gets_an_error(words):
    code, text, notes = run_import(REFUSED[words])
    assert (code, text) == (2, "") and words in notes
