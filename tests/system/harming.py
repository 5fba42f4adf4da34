"""Expressions that would crash, stall or bloat whatever evaluates them."""

from sandbox.ads import Expression

ENDLESS = {"A": Expression("{member(1, A)}")}
ENDLESS_AD = "[a = {member(1, a)}; b = member(1, a)].b"
SLOW_AD = f"[a0 = 1; {'; '.join(f'a{n + 1} = a{n} + a{n}' for n in range(50))}].a50"
SLOW_EVAL = f'eval("{SLOW_AD}")'
SLOW_CHAIN = {"A0": 1, **{f"A{n + 1}": Expression(f"A{n} + A{n}") for n in range(50)}}
LONG_SUM = "+".join(["1"] * 30000)

# With these attributes beside it, each of the values below harms a daemon or a tool that is asked for it.
ACCOMPLICES = {**ENDLESS, **SLOW_CHAIN, "E": Expression("A50"), "Slow": Expression(SLOW_EVAL)}
HARMFUL = [SLOW_AD, "A50", "E", "MY.A50", "{A50}", "member(1, A)", ENDLESS_AD, SLOW_EVAL, "Slow", "Slow.a",
           f'regexp("(a+)+b", "{"a" * 5000}c")', "string({" * 50 + '"x"' + "})" * 50, LONG_SUM]
