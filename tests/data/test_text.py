"""Delimited text as it is really saved must give what the clean file gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxfd.data import inspect, open_recording
from jaxfd.data.readers.rates import read_clock, stated_rate
from jaxfd.errors import InputError

RATE = 25_600
SIGNAL = np.random.default_rng(0).normal(size=(2, 400)).round(5)
TIME = np.arange(400) / RATE
BODY = [f"{x:.5f},{y:.5f}" for x, y in SIGNAL.T]


@pytest.fixture
def read(tmp_path):
    def read(lines, **options):
        path = tmp_path / "run.csv"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return open_recording(path, **options)

    return read


def samples(recording):
    return recording.read(0, recording.samples)


def with_axis(axis):
    return [f"{first},{line}" for first, line in zip(axis, BODY, strict=True)]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    form=st.sampled_from(["{:.5f}", "{:g}", "{:.6E}", "{:+.5f}", "{:11.5f}", '"{:.5f}"']),
    width=st.integers(1, 2),
    length=st.sampled_from([40, 400]),
    axis=st.sampled_from([None, "time", "index"]),
    titles=st.sampled_from([0, 1, 30, 200]),
    extras=st.sets(st.sampled_from(["names", "units", "trailing", "blanks", "footer"])),
)
def test_any_way_of_saving_gives_the_same_samples(
    tmp_path_factory, marks, encoding, newline, form, width, length, axis, titles, extras
):
    delimiter, point = marks
    rows = [[form.format(x).replace(".", point) for x in row[:width]] for row in SIGNAL.T[:length]]
    heading = {"names": ["acc_x", "acc_y"][:width], "units": ["m/s²"] * width}
    if axis:
        ticks = [f"{t:.9f}".replace(".", point) for t in TIME] if axis == "time" else range(400)
        rows = [[str(tick), *row] for tick, row in zip(ticks, rows, strict=False)]
        heading = {
            "names": [axis, *heading["names"]],
            "units": ["s" if axis == "time" else "-", *heading["units"]],
        }
    rows = [heading[key] for key in ("names", "units") if key in extras] + rows
    lines = [delimiter.join(row) + delimiter * ("trailing" in extras) for row in rows]
    if "blanks" in extras:
        lines = [*lines[:20], "", *lines[20:], "", " "]
    lines = [f"Setting {n}:{delimiter}{3 * n}" for n in range(titles)] + lines
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(newline.join(lines + ["End of data"] * ("footer" in extras)).encode(encoding))

    recording = open_recording(path, rate=None if axis == "time" else RATE)

    assert recording.rate == RATE
    np.testing.assert_array_equal(samples(recording), SIGNAL[:width, :length].astype(np.float32))
    if "names" in extras:
        assert recording.channels == ("acc_x", "acc_y")[:width]


@pytest.mark.parametrize(
    ("heading", "axis"),
    [
        ("Time (ms)", [f"{t * 1e3:.6f}" for t in TIME]),
        ("time_us", [f"{t * 1e6:.0f}" for t in TIME]),
        ("Zeit [s]", [f"{t:.6f}" for t in TIME]),
        ("t", [f"{t - 0.005:g}" for t in TIME]),
        ("timestamp", [f"{1.7e9 + t:.6f}" for t in TIME]),
        ("stamp", np.datetime64("2024-01-31T23:59:59.99") + (TIME * 1e9).astype("m8[ns]")),
        ("when", [f"31/01/2024 10:00:{t:09.6f}" for t in TIME]),
    ],
)
def test_a_time_column_gives_the_rate_and_is_no_channel(read, heading, axis):
    recording = read([f"{heading},x,y", *with_axis(axis)])
    assert (recording.rate, recording.channels) == (RATE, ("x", "y"))


@pytest.mark.parametrize(
    "lines",
    [
        ["x,y", *BODY],
        ["sample,x,y", *with_axis(range(400))],
        ["time,x,y", *with_axis(TIME * 1e3)],  # milliseconds, though it does not say so
        ["position,x,y", *with_axis(TIME)],
        ["Sample rate: 25.600", "x,y", *BODY],
    ],
)
def test_the_rate_is_never_guessed(read, lines):
    with pytest.raises(InputError, match=r"run\.csv.*--rate"):
        read(lines)
    recording = read(lines, rate=5000)
    assert (recording.rate, recording.channels) == (5000, ("x", "y"))


@pytest.mark.parametrize(
    "line",
    [
        "Sample rate: 25600 Hz",
        "# fs=25600",
        "Sampling Frequency (kHz);25,6",
        '"Sample Rate","25600"',
        "Rate,25600,25600",
        "Pump 3, sampling rate 25.6 kS/s",
        "Abtastrate\t25600",
    ],
)
def test_rates_in_header_lines(line):
    assert stated_rate(line) == {"rate": RATE}


@pytest.mark.parametrize("line", ["Flow rate: 300", "Baud rate,9600", "Offset 500", "Range 10 FS"])
def test_other_header_lines_give_no_rate(line):
    assert stated_rate(line) == {}


def test_a_labview_measurement_file(read):
    header = ["LabVIEW Measurement\t", "Writer_Version\t2", "Date\t2024/01/31", "Time\t10:00:00.5"]
    header += ["***End_of_Header***\t", "\t", "Samples\t400\t400\t", "X0\t0.0E+0\t0.0E+0\t"]
    header += ["Delta_X\t3.906250E-5\t3.906250E-5\t", "***End_of_Header***\t\t\t"]
    body = ["\t" + line.replace(",", "\t") for line in BODY]
    recording = read([*header, "X_Value\tmotor\tpump\tComment", *body])
    assert (recording.rate, recording.channels) == (RATE, ("motor", "pump"))
    np.testing.assert_allclose(samples(recording), SIGNAL, rtol=1e-6)


@pytest.mark.parametrize("index", [True, False])
def test_a_data_frame_without_names(tmp_path, index):
    pytest.importorskip("pandas").DataFrame(SIGNAL.T).to_csv(tmp_path / "a.csv", index=index)
    np.testing.assert_allclose(samples(open_recording(tmp_path / "a.csv", rate=RATE)), SIGNAL, 1e-6)


def test_columns_that_are_not_vibration_are_taken_only_by_name(read):
    lines = [
        "x,y,Speed (rpm),state,fs",
        *(f"{line},{1800 + i % 3},ok,{RATE}" for i, line in enumerate(BODY)),
    ]
    assert (read(lines).channels, read(lines).rate) == (("x", "y"), RATE)
    assert read(lines, channel=["speed", 1]).read(0, 1)[:, 0] == pytest.approx([1800, SIGNAL[1, 0]])


def test_rates_that_disagree_are_left_to_the_user(read):
    lines = ["fs: 12000", "position [s],x,y", *with_axis(TIME)]
    with pytest.raises(InputError, match="12000 Hz and 25600 Hz"):
        read(lines)
    assert read(lines, rate=12_000).rate == 12_000


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["x,y", *BODY[:300], "0.1,ERR", *BODY[300:]], "line 302 has 'ERR' in column y"),
        (["x,y", *BODY[:300], "OVERLOAD", *BODY[300:]], "line 302 has 'OVERLOAD'"),
        (["x,y", "#DIV/0!,0.1", *BODY], "line 2 has '#DIV/0!'"),
        (["x,y", *BODY[:300], "0.1,", *BODY[300:]], "line 302 has nothing in column y"),
        (["x,y", *BODY, "0.1"], "line 402 has 1 values.*cut short"),
        (["x,y", *BODY, "0.1,0.2,0.3"], "line 402 has 3 values"),
        (["12,345", "27,811", "11,562", "19,204"], "decimal comma or two integers"),
        (["Run 12, pump 3", "Acc", "9,1", "8,7", "9,4"], "decimal comma or two integers"),
        (["a;b", *["12;5", "1.173;-7", "-98;2", "640;3"] * 5], "'1.173'.*thousands"),
        (["a\tb", *["12\t5", "-98\t2"] * 200, "1,173\t4"], "line 402 has '1,173'"),
        (["Frequency (Hz),x,y", *with_axis(range(400))], "spectrum"),
        (["time", *map(str, TIME)], "no vibration"),
        ([",".join(map(str, np.tile(SIGNAL[0], 50)))], "one sample to a row"),
        (["x,y"], "no table"),
        (["x", *map(str, SIGNAL[0]), '""', "0.5"], "line 402 has 'n/a'"),
    ],
)
def test_what_is_spoilt_or_ambiguous_is_named(read, lines, message):
    with pytest.raises(InputError, match=message):
        read(lines, rate=RATE)


def test_a_header_settles_decimal_commas(read):
    lines = ["12,5", "27,25", "11,5", "19,75"]
    assert samples(read(["x", *lines], rate=RATE)).tolist() == [[12.5, 27.25, 11.5, 19.75]]
    assert samples(read(["x,y", *lines], rate=RATE)).tolist() == [[12, 27, 11, 19], [5, 25, 5, 75]]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text('0123456789-+.,;:eE#"\t\n\n\n\n tx', max_size=200))
def test_any_text_is_read_or_refused_on_purpose(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_text(text)
    try:
        recording = open_recording(path, rate=RATE)
    except InputError as error:
        assert error.__cause__ is None
    else:
        assert samples(recording).shape == (len(recording.channels), recording.samples)


@pytest.mark.parametrize("rate", [1000, 12_000, 25_600, 44_100, 65_536])
@pytest.mark.parametrize("decimals", [3, 4, 5, 6, 9])
def test_rounded_times_give_the_exact_rate_and_no_gaps(rate, decimals):
    assert read_clock((np.arange(30 * rate) / rate).round(decimals)) == (rate, 0)


def test_gaps_in_time_are_reported_and_leave_the_rate_alone(read, tmp_path):
    recording = read(["time,x,y", *with_axis(TIME + 0.01 * (np.arange(400) > 250))])
    assert recording.rate == RATE
    assert any("Gaps in time" in problem for problem in inspect(tmp_path / "run.csv").problems)
