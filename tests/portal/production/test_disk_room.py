import errno
import shutil
import tempfile
from types import SimpleNamespace

from portal.doctor import findings, installation


def test_doctor_warns_of_a_nearly_full_folder(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20 * 1024 * 1024))
    for finding in installation.files():
        assert "20 MB are left" in finding.text
        assert finding == findings.warning(finding.subject, finding.text, finding.advice)


def test_doctor_takes_a_full_folder_for_a_fault(monkeypatch):
    def no_space(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", no_space)
    for finding in installation.files():
        assert "is full" in finding.text
        assert finding == findings.fault(finding.subject, finding.text, finding.advice)
