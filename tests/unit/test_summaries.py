"""A summary says what kind of thing was left unread."""

from support import run_kargs

HOST = """
A = "kernel void a(missing_t x) {}"
B = "kernel void b(int x) {}"
"""


def test_diff_tells_a_string_from_a_file(tmp_path):
    (tmp_path / "p.py").write_text(HOST)
    (tmp_path / "broken.cl").write_text("kernel void k(missing_t x) {}")
    done = run_kargs("diff", ".", ".", "--strings", cwd=tmp_path)
    assert "left 1 file and 1 string uncompared: broken.cl, p.py:A" in done.stderr


def test_check_tells_a_string_from_a_file(tmp_path):
    (tmp_path / "p.py").write_text(HOST)
    assert "left 1 string unchecked: p.py:A" in run_kargs("check", "p.py", cwd=tmp_path).stderr
