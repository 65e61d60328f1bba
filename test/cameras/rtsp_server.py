"""Serves an H.264 file on loopback with GStreamer's RTSP server. For the system's Python."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

video, port, password = sys.argv[1:]
Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f'( filesrc location="{video}" ! qtdemux ! rtph264pay name=pay0 )')
permissions, token = GstRtspServer.RTSPPermissions(), GstRtspServer.RTSPToken()
for action in ("access", "construct"):
    permissions.add_permission_for_role("user", f"media.factory.{action}", True)
factory.set_permissions(permissions)
token.set_string("media.factory.role", "user")
auth = GstRtspServer.RTSPAuth()
auth.add_basic(GstRtspServer.RTSPAuth.make_basic("me", password), token)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
server.set_auth(auth)
server.get_mount_points().add_factory("/pond", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
