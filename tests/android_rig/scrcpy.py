"""scrcpy's server, after its source at 3.3.4 and 4.1. The video is real H.264."""

import asyncio
import contextlib
import fractions
import struct

import av

ALIGNMENT = 8


class Encoder:
    def __init__(self, size):
        self.size = size
        self._codec = codec = av.CodecContext.create("libx264", "w")
        codec.width, codec.height = (side - side % ALIGNMENT for side in size)
        codec.pix_fmt, codec.time_base, codec.thread_count = "yuv420p", fractions.Fraction(1, 30), 1
        codec.options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18"}
        codec.flags |= av.codec.context.Flags.global_header
        codec.open()
        self.settings, self.coded_size = bytes(codec.extradata), (codec.width, codec.height)

    def encode(self, picture):
        frame = av.VideoFrame.from_image(picture).reformat(*self.coded_size, "yuv420p")
        return b"".join(map(bytes, self._codec.encode(frame)))


async def serve(phone, call, version, *words):
    jar = phone.transport.path(call.classpath)
    if (own := jar.read_text()) != version:
        call.print(f"[server] ERROR: The server version ({own}) does not match the client ({version})", error=True)
        return 1
    jar.unlink()
    options = dict(word.split("=", 1) for word in words)
    call.print("[server] INFO: Device: [Sandbox] phone (Android 14)")
    if options.get("list_apps") == "true":
        gaps = {name: " " * (30 - len(name)) or "\n" + " " * 33 for name in phone.apps.values()}
        rows = (f" - {name}{gaps[name]} {package}" for package, name in phone.apps.items())
        return call.print("\n".join(["[server] INFO: List of apps:", *rows]))
    with contextlib.ExitStack() as cleanup:
        cleanup.enter_context(call.listener).setblocking(False)
        links = []
        for _ in range(2 + (options.get("audio") != "false")):
            link, _ = await asyncio.get_running_loop().sock_accept(call.listener)
            links.append(await asyncio.open_unix_connection(sock=link))
            cleanup.callback(links[-1][1].close)
            links[-1][1].write(b"\0" * (len(links) == 1))
        video = links[0][1]
        video.write(bytes(64) * (options.get("send_device_meta") != "false"))
        number = 0
        if wanted := options.get("new_display"):
            number = phone.last_display = phone.last_display + 1
            display = phone.new_display(number)
            await display.resize(*(int(side) // ALIGNMENT * ALIGNMENT for side in wanted.split("/")[0].split("x")))
            phone.displays[number] = display
            cleanup.callback(phone.displays.pop, number)
            call.print("[server] INFO: New display: {}x{}/160 (id={})".format(*display.size, number))
        cleanup.callback(asyncio.create_task(stream(phone, number, video, version, options)).cancel)
        with contextlib.suppress(EOFError, OSError):
            await _control(phone, *links[-1])
    return 0


async def stream(phone, number, video, version, options):
    is_old, display, encoder = version.startswith("3."), phone.displays[number], None
    has_meta = options.get("send_codec_meta" if is_old else "send_stream_meta") != "false"
    video.write(b"h264" * has_meta)
    while True:
        display.changed.clear()
        if display.package or encoder:  # an empty display sends nothing
            picture, is_first = phone.picture(number), encoder is None
            if is_key := is_first or encoder.size != picture.size:
                encoder = Encoder(picture.size)
                if has_meta and (is_first or not is_old):
                    video.write(b"\x80\0\0\0" * (not is_old) + struct.pack(">II", *encoder.coded_size))
                video.write(packet(1 << (62 + is_old), encoder.settings))
            video.write(packet(is_key << (61 + is_old) | 1, encoder.encode(picture)))
        await display.changed.wait()


def packet(flags, data):
    return struct.pack(">QI", flags, len(data)) + data


async def _control(phone, reader, writer):
    while True:
        (kind,) = await reader.readexactly(1)
        if kind == 8:
            await reader.readexactly(1)
            if isinstance(phone.clipboard, str) and not phone.is_locked:  # else there is no answer at all
                data = phone.clipboard.encode()
                writer.write(struct.pack(">BI", 0, len(data)) + data)
        else:
            assert kind == 9, f"control message {kind} has no stand-in"
            sequence, _, length = struct.unpack(">QBI", await reader.readexactly(13))
            text = (await reader.readexactly(length)).decode()
            if phone.clipboard_works:  # the receipt comes either way
                phone.clipboard = text
            writer.write(struct.pack(">BQ", 1, sequence) * bool(sequence))
