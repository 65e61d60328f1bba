import os
import socket

import pytest

from aqua_sensing.devices.gnss import open_links
from aqua_sensing.settings.deployment import GnssLink
from aqua_sensing.simulation.stand_ins.oculus import free_udp_port


def test_nothing_is_opened_unasked():
    assert open_links(GnssLink()) == []


def test_udp():
    port = free_udp_port()
    (link,) = open_links(GnssLink(udp_port=port, listen_address="127.0.0.1"))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"$one\r\n$two\xff", ("127.0.0.1", port))
    assert (link.poll(), link.poll()) == (["$one", "$two\xff"], [])
    link.close()


def test_a_serial_port_is_read_again_after_its_cable_was_out(tmp_path):
    pty = pytest.importorskip("pty")
    port = tmp_path / "ttyUSB0"
    (link,) = open_links(GnssLink(port=str(port)))
    for _ in range(2):
        with pytest.raises(OSError):
            link.poll()
        ours, theirs = pty.openpty()
        port.symlink_to(os.ttyname(theirs))
        assert link.poll() == []
        lines = []
        for part in (b"$GPH", b"DT,1,T\r\n$GPHDT,2,T\r\n$cut"):
            os.write(ours, part)
            lines += link.poll() + link.poll()
        assert lines == ["$GPHDT,1,T", "$GPHDT,2,T"]
        port.unlink()
        os.close(ours)
        os.close(theirs)
    link.close()
