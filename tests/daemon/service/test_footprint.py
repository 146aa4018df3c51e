import subprocess
import sys

LARGE = {"asyncio", "av", "cv2", "httpx2", "jsonschema", "llama_cpp", "numpy", "onnxruntime", "paho", "PIL.ImageFont"}


def test_an_idle_daemon_loads_no_large_library_that_it_does_not_use(scratch_home):
    script = """if True:
        import sys
        from sideclaw.daemon.service.lifecycle import run_daemon
        run_daemon(lambda address: sys.exit(print(*sys.modules)))
    """
    done = subprocess.run([sys.executable, "-c", script], timeout=60, capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())
    assert "zmq" in loaded
    assert not loaded & LARGE
