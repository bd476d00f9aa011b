import errno
import os

import pytest

from mien import MienError
from mien.saving import whole_file


def test_a_file_has_its_name_only_when_it_is_whole(tmp_path):
    target = tmp_path / "new" / "t.csv"
    with whole_file(str(target), overwrite=False) as file:
        file.write(b"rows")
        assert not target.exists()
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"rows"]


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "t.csv"
    target.write_text("old")
    with (
        pytest.raises(MienError, match=r"t\.csv: .*No space"),
        whole_file(str(target), overwrite=True),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    target = tmp_path / "t.csv"
    with pytest.raises(MienError, match="exists"), whole_file(str(target), overwrite=False):
        target.write_text("theirs")
    assert target.read_text() == "theirs"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_stays_private(tmp_path):
    target = tmp_path / "t.csv"
    target.touch(0o600)
    with whole_file(str(target), overwrite=True) as file:
        file.write(b"rows")
    assert target.stat().st_mode & 0o777 == 0o600
