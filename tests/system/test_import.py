"""`glidepath import`, on files of our own with the traits of real ones. They seed the fuzzer too."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

GLIDEPATH = os.environ.get("GLIDEPATH", "glidepath")
SAMPLES = Path(__file__).parent.parent / "fuzz/corpus/frontend"
OLD = (SAMPLES / "untidy-3.10.xml").read_text()
SLAVE = (SAMPLES / "generators-3.11.xml").read_text()
NEW = re.sub("<high_availability.*", "", SLAVE)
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
        "url": "http://frontend.example.org:8319/stage",
        "listen": "0.0.0.0:8319",
        "dir": "/var/lib/glidepath/stage",
        "collectors": ["cm.example.org:9620-9630"],
        "ccbs": [["ccb1.example.org", "ccb2.example.org"]],
    }
    assert config["pool"]["pilot_signing_key"] == f"{PASSWORDS}/POOLKEY"
    assert config["pool"]["site_signing_keys"] == PASSWORDS
    assert config["pool"]["pilot_token_lifetime"] == "2d"
    assert "/srv/stage/frontend_myvo" in text and "http://frontend.example.org/stage/frontend_myvo" in text
    assert "pool.trust_domain must be set" in notes and "pool.ssl" not in notes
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


def test_the_policy_is_packing_with_its_consequences_told_or_else_classic(check):
    xml = changed(OLD, "<glideins_removal", '<idle_glideins_per_entry max="50" reserve="9"/><glideins_removal')
    config, text, notes = imported(xml)
    assert config["policy"] == "packing"
    comments = " ".join(line.lstrip("# ") for line in text.splitlines() if line.startswith("#"))
    for words in ("twice as many pilots", "more small ones", "count pilots, and not slot ads", "--policy classic"):
        assert words in notes and words in comments
    unused = ["idle_glideins_per_entry.reserve", "removal.track_requests", "removal.type", "removal.wait"]
    assert sorted(re.findall(rf":{line_of(xml, '<glideins_removal')}: (\S+) has no effect under", notes)) == unused
    assert f"no effect under this policy: {', '.join(unused)}." in comments

    classic, text, notes = imported(xml, "--policy", "classic")
    assert classic == {**config, "policy": "classic"} and check(text).returncode == 0
    assert not re.search("no effect under|twice as many|count pilots", text + notes)
    assert run_import(xml, "--policy", "other")[:2] == (2, "")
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
    assert not {"ha", "unresolved"} & set(config)
    assert imported(NEW, "--release", "3.10")[0]["pool"]["pilot_signing_key"] == f"{PASSWORDS}/FRONTEND"


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("(is_itb =!= true)", "((is_itb =!= true)", "unbalanced parenthesis"),
        ('job.get("Unlisted", 0)', 'job["Odd"].title()', ".title()"),
        ("<match match_expr='job.get(\"Un", "<match policy_file='/p.py' match_expr='job.get(\"Un", "/p.py"),
        ('absfname="/vo/old.token"', 'generator="homemade"', "homemade"),
        ('absfname="/vo/old.token"', 'generator="scitokens_callout" purpose="payload"', "payload"),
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


def test_a_slave_takes_its_masters_name_and_needs_the_hosts(check):
    config, text, notes = imported(SLAVE)
    assert config["name"] == "first" and "security_name" not in config and "asked for as myvo" in notes
    assert "set ha.instances" in config["unresolved"][0] and check(text).returncode == 2

    config, text, notes = imported(changed(SLAVE, '"myvo"', '"first"'), "--instances", "fe1,fe2")
    assert (config["name"], config["ha"]) == ("first", {"instances": ["fe1", "fe2"]})
    assert "uncounted" not in notes and "names only" not in notes
    assert check(changed(text, "ha:\n", "ha:\n  instance: fe2\n")).returncode == 0

    assert imported(NEW, "--instances", "fe1,fe2")[0] == {**imported(NEW)[0], "ha": {"instances": ["fe1", "fe2"]}}
    for bad in ("fe1", "fe1,FE1", "a,b,c", "a,b c"):
        assert run_import(NEW, "--instances", bad)[:2] == (2, "")


def test_a_master_and_its_slave_become_one_file(tmp_path):
    master, slave = tmp_path / "master.xml", tmp_path / "slave.xml"
    master.write_text(changed(NEW, '"myvo"', '"first"'))
    other = changed(SLAVE, "frontend.example.org", "spare.example.org")
    config, text, notes = imported(other, master)
    assert config == {**imported(master.read_text())[0],
                      "ha": {"instances": ["frontend.example.org", "spare.example.org"]}}
    assert "stage.url names only frontend.example.org" in notes and "differs in" not in notes

    slave.write_text(changed(other, "me@example.org", "spare@example.org"))
    _, reversed_text, notes = imported(master.read_text(), slave)
    assert reversed_text == text and "the slave's file differs in factories;" in notes

    assert "set ha.instances" in imported(SLAVE, master)[0]["unresolved"][0]
    assert "watches first, and not myvo" in imported(NEW, slave)[0]["unresolved"][0]
    assert run_import(NEW, master)[:2] == run_import(SLAVE, slave)[:2] == (2, "")


def test_an_https_stage_keeps_its_url_and_its_folder(check):
    config, text, notes = imported(changed(OLD, "http://frontend.example.org/", "https://cdn.example.org:8443/"))
    assert config["stage"]["url"] == "https://cdn.example.org:8443/stage/frontend_myvo"
    assert config["stage"]["dir"] == "/srv/stage/frontend_myvo" and "listen" not in config["stage"]
    assert "ReadWritePaths=/srv/stage/frontend_myvo" in notes and check(text).returncode == 0


def test_payloads_are_carried_over(check):
    payloads = """<credential absfname="/vo/data.token" type="scitoken" purpose="PAYLOAD" trust_domain="grid"/>
                  <credential absfname="/vo/s3" type="text" purpose="Storage" trust_domain="grid"/></credentials>"""
    config, text, notes = imported(changed(NEW, "</credentials>", payloads))
    assert config["credentials"][1:] == [
        {"type": "scitoken", "purpose": "payload", "file": "/vo/data.token"},
        {"type": "auth_file", "purpose": "payload", "label": "Storage", "file": "/vo/s3"},
    ]
    assert "credential_Storage_*_s3.*" in notes and "passes this SciToken on" not in notes
    assert check(text).returncode == 0


def with_groups(**bodies):
    groups = "".join(f'<group name="{name}">{body}</group>' for name, body in bodies.items())
    return changed(NEW, "</groups>", groups + "</groups>")


def test_what_groups_repeat_is_written_once(check):
    def group(security_class, remark=""):
        return f"""<match><job><schedds><schedd fullname="ap1.example.org"/>{remark}
                   <schedd fullname="ap.elsewhere.example"/></schedds></job></match>
                   <security><credentials><credential absfname="SciTokenGenerator" type="generator"
                    security_class="{security_class}"/></credentials></security>"""

    config, text, notes = imported(with_groups(a=group("x"), b=group("x", "<!-- on loan -->"), c=group("y")))
    assert (text.count("ap1.example.org"), text.count("key.pem"), text.count("class: x")) == (1, 1, 1)
    assert "# on loan\n    schedds: *a-schedds\n" in text
    _, a, b, c = config["groups"].values()
    assert a == b and c["schedds"] == ["ap1.example.org", "ap.elsewhere.example"]
    assert c["credentials"][0]["mint"]["key_id"] == "17" and c["credentials"][0]["security_class"] == "y"
    assert "outside the collectors' domain" in notes and "set pool.ssl" in notes
    assert check(text).returncode == 0


def test_two_identities_at_one_factory_are_both_named():
    def notes_for(theirs, ours):
        collector = f'<collector node="factory.example.org" factory_identity="{theirs}" my_identity="{ours}"/>'
        return imported(with_groups(a=f"<match><factory><collectors>{collector}</collectors></factory></match>"))[2]

    assert "factory_identity g@example.org here, but f@example.org on" in notes_for("g@example.org", "me@example.org")
    assert "my_identity you@example.org here, but me@example.org on" in notes_for("f@example.org", "you@example.org")


IDIOMS = """
    (job.get("Sites", "nosite") == "nosite" or glidein["attrs"]["Site"] in job.get("Sites", "nosite").split(",")) and
    glidein["attrs"]["Site"] not in job.get("Avoid", "").split(",") and
    (int(glidein["attrs"]["Memory"] or 0) == 0 or job.get("Memory", 1024) &lt;= int(glidein["attrs"]["Memory"] or 0))
    and (job.get("Image", "") == "" or glidein["attrs"].get("Containers", "OPTIONAL") != "NEVER")
"""
PLAIN = [
    '(isUndefined(job.Sites) || stringListMember(entry.Site, job.Sites, ",")) &&',
    '!stringListMember(entry.Site, job.Avoid, ",") &&',
    "(int(entry.Memory) == 0 || (job.Memory ?: 1024) <= int(entry.Memory)) &&",
    '((job.Image ?: "") == "" || entry.Containers =!= "NEVER")',
]


def test_common_idioms_have_a_plain_form_with_its_differences(check):
    xml = changed(NEW, 'match_expr="True"', f"match_expr='{IDIOMS}'")
    exact, text, notes = imported(xml)
    assert "identicalMember" in exact["groups"]["main"]["match"] and "--plain" in notes
    assert all(f"#     {line}\n" in text for line in PLAIN)

    plain, plain_text, _ = imported(xml, "--plain")
    assert plain["groups"]["main"]["match"] == " ".join(PLAIN)
    for words in ('"A, B" now names B', 'The value "nosite"', "An empty entry.Memory", "raised an exception"):
        assert words in text and words in plain_text
    assert check(plain_text).returncode == 0
    assert imported(OLD, "--plain")[0]["groups"]["main"]["match"] == "(job.Unlisted ?: 0) < 2000"


def test_a_passphrase_is_never_printed():
    _, text, notes = imported(changed(NEW, "'key_id'", "'key_pass': 'opensesame', 'key_id'"))
    assert "passphrase_file" in text and "opensesame" not in text + notes


def test_the_encoding_changes_nothing():
    expected = run_import(OLD)
    assert run_import(OLD.encode("utf-8-sig")) == expected
    for line_end in ("\r\n", "\r"):
        assert run_import(OLD.replace("\n", line_end)) == expected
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
