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


def test_check_tells_a_folder_from_a_file(tmp_path):
    assert "left 1 folder unchecked: ." in run_kargs("check", ".", cwd=tmp_path).stderr


def test_check_says_how_to_check_a_host_file_that_was_given_as_a_kernel(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    assert "name it with --host" in run_kargs("check", "main.c", cwd=tmp_path).stdout
