"""Random sequences of calls, legal and not. Both kinds must do what a small oracle says."""

import math

import pytest
from driver import Instance
from fmpy.fmi1 import FMICallException
from hypothesis import given, settings
from hypothesis import strategies as st

NUMBERS = st.sampled_from([0.0, 0.01, 0.5, 3.0, -1.0, math.nan, math.inf])
CALLS = st.one_of(
    st.tuples(st.sampled_from(["setup", "enter", "exit", "terminate", "reset", "save", "restore", "read", "stray"])),
    st.tuples(st.sampled_from(["vx", "m", "X", "step", "step"]), NUMBERS),
)
OPENINGS = st.sampled_from([[], [("enter",)], [("setup",), ("enter",), ("exit",), ("save",)]])
TRANSITIONS = {"setup": ("new", "new"), "enter": ("new", "init"), "exit": ("init", "run"), "terminate": ("run", "end")}
NEW = {"mode": "new", "vx": 20.0, "X": 0.0, "time": 0.0}


def predict(state, call, value):
    """Return the state after a call that must succeed, or None. The car drives straight, so X is the sum of vx h."""
    mode = state["mode"]
    if call in TRANSITIONS:
        return state | {"mode": TRANSITIONS[call][1]} if mode == TRANSITIONS[call][0] else None
    if call == "vx" and mode in ("new", "init", "run") and math.isfinite(value):
        return state | {"vx": value}
    if call == "m" and mode in ("new", "init") and 0 < value < math.inf:
        return state
    if call == "step" and mode == "run" and 0 <= value < math.inf:
        return state | {"X": state["X"] + state["vx"] * value, "time": state["time"] + value}
    return {"reset": NEW, "read": state, "save": state}.get(call)


@settings(max_examples=150)
@given(opening=OPENINGS, calls=st.lists(CALLS, max_size=25))
@pytest.mark.parametrize("kind", ["python", "native"])
def test_any_sequence_gives_the_right_result_or_an_error(fmus, kind, opening, calls):
    with Instance(fmus / kind / "Bicycle.fmu") as car:
        fmu, state = car.fmu, NEW
        saved = [fmu.serializeFMUState(fmu.getFMUState())], state
        for call, *value in opening + calls:
            action = {
                "setup": fmu.setupExperiment,
                "enter": fmu.enterInitializationMode,
                "exit": fmu.exitInitializationMode,
                "terminate": fmu.terminate,
                "reset": fmu.reset,
                "read": car.outputs,
                "stray": lambda: fmu.getReal([12345]),
                "step": lambda size, time=state["time"]: fmu.doStep(time, size),
                "save": lambda: fmu.serializeFMUState(fmu.getFMUState()),
                "restore": lambda blob=saved[0]: fmu.setFMUState(fmu.deserializeFMUState(*blob)),
            }.get(call, lambda number, name=call: car.set({name: number}))
            expected = saved[1] if call == "restore" else predict(state, call, *value or [None])
            if expected is None:
                with pytest.raises(FMICallException):
                    action(*value)
                state = state | {"mode": "failed"}
            else:
                result, state = action(*value), expected
                saved = ([result], state) if call == "save" else saved
        assert car.get(["X", "vx"]) == pytest.approx([state["X"], state["vx"]], abs=1e-9)
