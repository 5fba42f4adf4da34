"""Made-up jobs, each with a slot of its own, in the styles of OSPool, CMS and FIFE.

Nothing here knows whether a pair matches. No deadline is within half an hour of an edge, so that the answer does not
depend on when it is asked.
"""

import random
import socket
from collections.abc import Callable
from dataclasses import dataclass, field

from .ads import Expression

HOUR = 3600
SITES = ("Nebraska", "UCSD", "MWT2", "SU-ITS")
GPU_MODELS: tuple[dict[str, object], ...] = (
    {"DeviceName": "Tesla V100-PCIE-16GB", "Capability": 7.0, "GlobalMemoryMb": 16160, "MaxSupportedVersion": 11040},
    {"DeviceName": "NVIDIA A100-SXM4-40GB", "Capability": 8.0, "GlobalMemoryMb": 40536, "MaxSupportedVersion": 12020},
    {"DeviceName": "NVIDIA L40S", "Capability": 8.9, "GlobalMemoryMb": 45589},
)


@dataclass
class Pair:
    """An attribute whose value is None is missing from its ad."""

    number: int
    partitionable: bool
    made_at: int
    cpus: int = 1
    memory: int = 2048
    gpus: list[dict[str, object]] = field(default_factory=list)
    slot: dict[str, object] = field(default_factory=dict)
    start: list[str] = field(default_factory=list)
    commands: dict[str, object] = field(default_factory=dict)
    job: dict[str, object] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)


def sizes(pair: Pair, dice: random.Random) -> None:
    pair.cpus, pair.memory = dice.choice((1, 2, 8)), dice.choice((1000, 2048, 2500))
    pair.commands["request_cpus"] = dice.choice((1, pair.cpus, pair.cpus, pair.cpus, pair.cpus + 1))
    pair.commands["request_memory"] = dice.choice((
        pair.memory - 1, pair.memory, pair.memory, pair.memory + 1, "2GB",
        f"ifThenElse(MemoryUsage =!= undefined, MemoryUsage * 3 / 2, {pair.memory + dice.randint(0, 1)})"))
    pair.commands["request_disk"] = dice.choice((16, 16, 16, 16, 1024, "900TB"))


def site_lists(pair: Pair, dice: random.Random) -> None:
    sites = dice.sample(SITES, dice.randint(2, 3))
    listed = dice.choice((",", ", ", " ")).join(sites)
    pair.job["DESIRED_Sites"] = dice.choice((listed, listed, listed, listed.lower(), "", None))
    pair.job["UNDESIRED_Sites"] = dice.choice((dice.choice(SITES), None))
    side, clause = dice.choice((
        (pair.start, "stringListMember(GLIDEIN_Site, DESIRED_Sites)"),
        (pair.start, "isUndefined(TARGET.DESIRED_Sites) || stringListIMember(MY.GLIDEIN_Site, TARGET.DESIRED_Sites)"),
        (pair.start, 'stringListMember(GLIDEIN_Site, UNDESIRED_Sites, ",") =!= true'),
        (pair.start, "ifThenElse(DESIRED_Sites is undefined, true, member(GLIDEIN_Site, split(DESIRED_Sites)))"),
        (pair.requirements, 'stringListMember(TARGET.GLIDEIN_Site, MY.DESIRED_Sites, ",")'),
        (pair.requirements, "!stringListMember(GLIDEIN_Site, UNDESIRED_Sites)"),
        (pair.requirements, "stringListsIntersect(TARGET.GLIDEIN_Site, DESIRED_Sites)"),
        (pair.requirements, f'regexp("^({"|".join(sites)})$", TARGET.GLIDEIN_Site)'),
        (pair.requirements, f'regexp("{sites[0].lower()}|{sites[1]}", GLIDEIN_Site, "i")'),
        (pair.requirements, f'stringList_regexpMember("^({"|".join(sites)})", TARGET.GLIDEIN_Site)')))
    side.append(clause)


def cvmfs(pair: Pair, dice: random.Random) -> None:
    name = "HAS_CVMFS_oasis_opensciencegrid_org"
    pair.slot[name] = dice.choice((True, True, True, True, False, None, "True", 1))
    pair.slot["CVMFS_oasis_opensciencegrid_org_REVISION"] = dice.choice((9000, 12000, 12000, "12000", None))
    pair.requirements.append(dice.choice((
        f"TARGET.{name}", f"{name} == true", f"TARGET.{name} =?= true", f"{name.upper()} =!= false",
        f"{name} ?: false", "TARGET.CVMFS_oasis_opensciencegrid_org_REVISION >= 10000")))


def containers(pair: Pair, dice: random.Random) -> None:
    pair.slot.update(
        HAS_SINGULARITY=dice.choice((True, True, False, None)),
        SINGULARITY_CAN_USE_SIF=dice.choice((True, False, None)),
        SINGULARITY_IMAGE_OK=Expression('SINGULARITY_CAN_USE_SIF || substr(TARGET.SingularityImage, -4) != ".sif"'),
        SINGULARITY_START_CLAUSE=Expression(
            "isUndefined(TARGET.SingularityImage) || (HAS_SINGULARITY =?= true && SINGULARITY_IMAGE_OK)"))
    pair.job["SingularityImage"] = dice.choice(("/cvmfs/images/el9:latest", "osdf:///images/mine.sif", None))
    pair.start.append("SINGULARITY_START_CLAUSE")
    if dice.random() < 0.3:
        pair.requirements.append("HAS_SINGULARITY == true")


def platform(pair: Pair, dice: random.Random) -> None:
    pair.slot.update(
        OSGVO_OS_STRING=dice.choice(("RHEL 8", "RHEL 9", "RHEL 9", None)),
        GLIDEIN_Microarch=dice.choice(("x86_64-v2", "x86_64-v3", "x86_64-v4")),
        GLIDEIN_REQUIRED_OS=dice.choice(("any", "rhel8", "rhel9")),
        OSG_Plugins=dice.choice(("http,https,osdf,stash", "HTTP,OSDF", "http", None)))
    pair.job["REQUIRED_OS"] = dice.choice(("any", "rhel9", "rhel8,rhel9", None))
    side, clause = dice.choice((
        (pair.requirements, 'OSGVO_OS_STRING == "rhel 9"'),
        (pair.requirements, 'OSGVO_OS_STRING =?= "RHEL 9" || OSGVO_OS_STRING =?= "rhel 8"'),
        (pair.requirements, 'int(split(TARGET.OSGVO_OS_STRING)[1]) >= 9'),
        (pair.requirements, 'TARGET.GLIDEIN_Microarch >= "x86_64-v3"'),
        (pair.requirements, 'TARGET.Arch == "ppc64le" || TARGET.OpSysMajorVer > 0'),
        (pair.requirements, 'TARGET.OpSys == "WINDOWS"'),
        (pair.requirements, 'stringListIMember("osdf", TARGET.OSG_Plugins)'),
        (pair.requirements, 'stringListSubsetMatch("http,osdf", TARGET.OSG_Plugins)'),
        (pair.start, 'GLIDEIN_REQUIRED_OS == "any" || REQUIRED_OS =?= "any" || '
                     "stringListMember(GLIDEIN_REQUIRED_OS, REQUIRED_OS)")))
    side.append(clause)


def versions(pair: Pair, dice: random.Random) -> None:
    pair.slot["SINGULARITY_VERSION"] = dice.choice(("1.2.5", "1.10.0", "1.3.6-1.el9", "1.3.6", None))
    pair.requirements.append(dice.choice((
        'versionGE(TARGET.SINGULARITY_VERSION, "1.3.6")', 'versioncmp(SINGULARITY_VERSION, "1.9") < 0',
        'version_in_range(SINGULARITY_VERSION, "1.3", "1.11")',
        f'versionGE(split(TARGET.CondorVersion)[1], "{dice.choice(("9.12.0", "100.0.0"))}")')))


def bare_names(pair: Pair, dice: random.Random) -> None:
    """A bare name is the ad's own if it has one, and otherwise the other's."""
    pair.slot["ProjectName"] = dice.choice(("Physics", "Biology", None, None))
    pair.job["ProjectName"] = dice.choice(("Physics", "Physics", "Biology", None))
    dice.choice((pair.start, pair.requirements)).append(dice.choice((
        'ProjectName == "Physics"', "ProjectName isnt undefined", 'MY.ProjectName =!= "Biology"',
        "ProjectName =?= TARGET.ProjectName", 'toLower(ProjectName) =?= "physics"')))


def chains(pair: Pair, dice: random.Random) -> None:
    """The job's attributes are reached only through other attributes, on either side."""
    pair.slot.update(
        AcceptsJob=Expression("IsWelcome && (IsTestbed =?= (TARGET.ITB_Sites =?= true))"),
        IsWelcome=Expression("!stringListMember(JobsGroup, BannedGroups)"),
        JobsGroup=Expression('TARGET.Experiment ?: "none"'), BannedGroups=dice.choice(("none", "dune,nova")),
        IsTestbed=dice.random() < 0.15, ScratchGB=dice.choice((10, 50, 50, 50.5, None)))
    pair.job.update(
        Experiment=dice.choice((Expression("Collaboration"), "cms", None)), Collaboration=dice.choice(("dune", "cms")),
        ITB_Sites=dice.choice((True, False, None, None, None)), InputGB=dice.choice((5, 5, 25, 26)),
        NeededGB=Expression("2 * InputGB"), HasRoom=Expression("TARGET.ScratchGB >= NeededGB"))
    side, clause = dice.choice(((pair.start, "AcceptsJob"), (pair.requirements, "HasRoom")))
    side.append(clause)


def lifetimes(pair: Pair, dice: random.Random) -> None:
    to_die = pair.made_at + dice.choice((4, 12, 24, 48)) * HOUR
    pair.slot.update(GLIDEIN_ToDie=to_die, GLIDEIN_ToRetire=dice.choice((to_die - HOUR,) * 5 + (pair.made_at - HOUR,)))
    hours = dice.choice((1, 1, 10, 23, 30))
    pair.job.update(MaxWallTimeMins=dice.choice((hours * 60,) * 4 + (str(hours * 60), None)),
                    JobDurationCategory=dice.choice(("Long", "Medium", None)))
    pair.start.append("GLIDEIN_ToRetire =?= undefined || CurrentTime < GLIDEIN_ToRetire")
    side, clause = dice.choice((
        (pair.start, "MaxWallTimeMins * 60 < GLIDEIN_ToDie - time()"),
        (pair.start, "(TARGET.MaxWallTimeMins ?: 600) * 60 + MyCurrentTime < GLIDEIN_ToDie"),
        (pair.start, 'GLIDEIN_ToDie - CurrentTime > ifThenElse(JobDurationCategory =?= "Long", 40, 10) * 3600'),
        (pair.requirements, f"TARGET.GLIDEIN_ToDie - CurrentTime > {hours * HOUR}"),
        (pair.requirements, "time() + MY.MaxWallTimeMins * 60 < GLIDEIN_ToDie"),
        (pair.requirements, "time() - QDate > 7200 || TARGET.GLIDEIN_ToDie - time() > 20 * 3600")))
    side.append(clause)


def blacklists(pair: Pair, dice: random.Random) -> None:
    host = dice.choice((socket.getfqdn(), "node7.example.org"))
    pair.job["MachineAttrMachine1"] = dice.choice((host, host, None))
    pair.requirements.append(dice.choice((
        "TARGET.Machine =!= MY.MachineAttrMachine1 && TARGET.Machine =!= MY.MachineAttrMachine2",
        f'Machine != "{host}"', f'TARGET.Machine == "{host}"',
        f'!stringListIMember(Machine, "node1.example.org,{host}")',
        '!regexp("@pilot[01]@", TARGET.Name)', 'substr(splitSlotName(Name)[1], 0, 6) != "pilot2"')))


def gpus(pair: Pair, dice: random.Random) -> None:
    pair.gpus = dice.choices(GPU_MODELS, k=dice.choice((0, 1, 2, 2, 3)))
    pair.commands["request_gpus"] = dice.choice((1, 1, 2))
    pair.commands.update(dice.choice((
        {}, {"require_gpus": "Capability >= 8.0"}, {"require_gpus": "GlobalMemoryMb > 20000 && Capability < 8.5"},
        {"require_gpus": 'regexp("A100|L40", DeviceName)'}, {"require_gpus": "MaxSupportedVersion >= 11000"},
        {"gpus_minimum_capability": "7.5"}, {"gpus_minimum_memory": "16160", "gpus_maximum_capability": "8.0"})))


def wrong_types(pair: Pair, dice: random.Random) -> None:
    """None ends in `|| true`, which the negotiator folds to true even after an error, unlike the ClassAd language."""
    pair.slot["Benchmark"] = dice.choice((12, 12, 12.0, "12", True, None, Expression("1 / 0"), Expression("{ 12 }")))
    dice.choice((pair.start, pair.requirements)).append(dice.choice((
        "Benchmark >= 10", "Benchmark =?= 12", "Benchmark", "!(Benchmark < 10)",
        "Benchmark > 10 || TARGET.Pair >= 0", "TARGET.Pair >= 0 || Benchmark > 10",
        "isError(Benchmark + 1) || Benchmark > 1", "int(Benchmark) == 12",
        'strcat(Benchmark) == "12"', "NoSuchAttribute || isInteger(Benchmark)")))


STYLES: tuple[Callable[[Pair, random.Random], None], ...] = (
    sizes, site_lists, cvmfs, containers, platform, versions, bare_names, chains, lifetimes, blacklists, gpus,
    wrong_types)


def make_pairs(seed: int, count: int, now: int) -> list[Pair]:
    """Most have one style, so that a clause which is misjudged is seldom hidden by another that fails."""
    dice = random.Random(seed)
    pairs = [Pair(number, dice.random() < 0.5, now) for number in range(count)]
    for pair in pairs:
        pair.slot["GLIDEIN_Site"] = dice.choice(SITES)
        own = STYLES[pair.number % len(STYLES)]
        for style in (own, *dice.sample([each for each in STYLES if each is not own], dice.choice((0, 0, 0, 1)))):
            style(pair, dice)
    return pairs
