"""Mistakes that must not compile, under the options that the product was built with."""

import json
import re
import subprocess
from pathlib import Path

from sandbox.service import find_binary

# clang's -verify requires these errors, and no others.
MISTAKES = """
#include "base/result.hpp"
#include "model/failure.hpp"
#include "model/reason.hpp"
using namespace glidepath;

Result<int> attempt();
Result<> act();
SourceResult<> ask();

void drop() {
  attempt();  // expected-error {{ignoring return value}}
  act();  // expected-error {{ignoring return value}}
  ask();  // expected-error {{ignoring return value}}
  attempt().transform([](int n) { return n + 1; });  // expected-error {{ignoring return value}}
}

void forget(Reason::Kind kind) {
  switch (kind) {  // expected-error {{not handled in switch}}
    case Reason::Kind::settling: break;
  }
}
"""


def test_a_dropped_result_and_a_forgotten_enum_value_do_not_compile():
    build = Path(find_binary()).parent
    command = next(each["command"] for each in json.loads((build / "compile_commands.json").read_text())
                   if "libmodel" in each["output"])
    compiler = re.sub(" -MD .*", "", command)
    result = subprocess.run(f"{compiler} -fsyntax-only -Xclang -verify -x c++ -", shell=True, cwd=build,
                            input=MISTAKES, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
