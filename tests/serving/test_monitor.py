import io
import json
import tracemalloc
from itertools import repeat

import numpy as np
import pytest
from scipy.signal import resample_poly

from jaxfd import InputError, serving

RATE = 12_800


def without_alarms(records):
    return [{k: v for k, v in r.items() if k not in ("alarm", "cause")} for r in records]


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("seed", "hop", "rate"), [(0, None, RATE), (1, 300, RATE), (2, 2500, RATE), (3, 700, 20_000)]
)
def test_the_windows_are_those_of_predict_however_the_stream_is_cut(model, unseen, seed, hop, rate):
    signal = resample_poly(np.hstack([unseen["Normal"], unseen["Inner"]]), rate, RATE, axis=1)
    cuts = np.sort(np.random.default_rng(seed).integers(signal.shape[1], size=25))
    records = serving.monitor(model, np.split(signal, [0, 1, *cuts], axis=1), hop=hop, rate=rate)
    assert without_alarms(records) == serving.predict(model, signal, hop=hop, rate=rate).windows


def test_an_alarm_needs_several_windows_to_raise_it_and_to_clear_it(model, unseen):
    def windows(label, count):
        return unseen[label][:, : count * model.window]

    stream = [("Normal", 12), ("Inner", 2), ("Normal", 16), ("Inner", 12), ("Normal", 12)]
    records = list(serving.monitor(model, [windows(*part) for part in stream]))
    assert [n for n, record in enumerate(records) if record["alarm"]] == list(range(35, 47))
    assert records[40]["cause"] == "Inner"


def test_raw_samples_with_a_gap_flag_one_window(invoke, model, model_file, unseen):
    signal = unseen["Normal"].copy()
    signal[1, 3000] = np.nan
    records = lines(invoke("monitor", model_file, "--dtype", "float32", stdin=signal.T.tobytes()))
    assert without_alarms(records) == serving.predict(model, signal).windows
    assert [r["start"] for r in records if r["status"] == "no_signal"] == [2048]


def test_integers_are_scaled_as_in_a_wav_file(model):
    stream = io.BytesIO(np.array([16_384, -32_768, 0], "<i2").tobytes())
    assert np.hstack(list(serving.raw_samples(model, stream, "int16"))).tolist() == [[0.5], [-1]]


@pytest.mark.parametrize("bad", [b"oops", b"1.5", b"\xff\xfe,1", b"nan,1", b"1,2,3", b"9" * 10_000])
def test_a_malformed_line_flags_its_window_and_no_other(invoke, model, model_file, unseen, bad):
    signal = unseen["Outer"][:, :4096]
    text = [b"%r,%r" % tuple(frame) for frame in signal.T.tolist()]
    text[1500] = bad
    records = without_alarms(lines(invoke("monitor", model_file, stdin=b"\r\n".join(text))))
    assert records.pop(1)["status"] == "no_signal"
    assert records == [w for w in serving.predict(model, signal).windows if w["start"] != 1024]


def test_memory_stays_flat(model, unseen):
    def peak(chunks):
        tracemalloc.start()
        count = sum(1 for _ in serving.monitor(model, repeat(unseen["Normal"], chunks)))
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert count == chunks * 3 * RATE // model.window
        return used

    assert peak(60) < 1.2 * peak(12)


def test_a_stream_that_lacks_the_band_is_refused(model):
    with pytest.raises(InputError, match="lacks the band"):
        next(serving.monitor(model, [], rate=8000))


def test_a_window_is_answered_while_the_stream_is_still_open(start_jaxfd, model_file, unseen):
    with start_jaxfd("monitor", model_file, "--dtype", "float32", stdin=-1) as process:
        process.stdin.buffer.write(unseen["Inner"][:, :1024].T.tobytes())
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["label"] == "Inner"
        process.stdin.close()
        assert process.wait() == 0
