"""The .deb: what it holds, what it runs on a bare Debian, and what its scripts do to a host."""

import gzip
import shutil
from pathlib import Path

import pytest

from deployment import BASE_IMAGE, PARQUET_QUERY, SAMPLE_RESULT, call, docker
from product import run, write_files

pytestmark = pytest.mark.xdist_group("package")

# A container has no systemd. This systemctl notes what it is asked, and a unit is enabled by the
# link that the real one makes.
HOST = r"""
    mkdir -p /run/systemd/system /etc/systemd/system/multi-user.target.wants
    printf '#!/bin/sh\necho "$*" >>/asked\n' >/usr/bin/systemctl
    chmod +x /usr/bin/systemctl
    rm -f /usr/sbin/policy-rc.d
    install() { dpkg --install --force-depends "/${1:-minimr}.deb" >&2; }
    enable() { ln -s /usr/lib/systemd/system/mr-worker.service /etc/systemd/system/multi*.wants; }
    enabled() { find /etc/systemd -name 'mr-*' -printf 'enabled %f\n'; }
    asked() { sed /daemon-reload/d /asked; }
"""
ENABLED = "enabled mr-worker.service"


def on_a_host(script, *packages):
    """The lines that it prints."""
    volumes = [f"--volume={package}:/{package.name}:ro" for package in packages]
    command = [BASE_IMAGE, "sh", "-ec", HOST + script]
    return docker("run", "--rm", "--network=none", *volumes, *command).splitlines()


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Version 0.1.0 as far as an upgrade depends on it: its scripts, units and conffiles."""
    tree = tmp_path_factory.mktemp("released") / "tree"
    shutil.copytree(Path(__file__).with_name("released"), tree / "DEBIAN")
    control = "Package: minimr\nVersion: 0.1.0\nArchitecture: all\nMaintainer: -\nDescription: -\n"
    configs = ["etc/minimr/master.yaml", "etc/minimr/worker.yaml"]
    units = [f"usr/lib/systemd/system/mr-{name}.service" for name in ("master", "worker")]
    write_files(tree, dict.fromkeys(configs + units, "# released\n"))
    conffiles = "".join(f"/{config}\n" for config in configs)
    write_files(tree / "DEBIAN", {"control": control, "conffiles": conffiles})
    call("dpkg-deb", "--root-owner-group", "--build", tree, tree.with_name("released.deb"))
    return tree.with_name("released.deb")


def test_it_runs_the_main_job_on_a_bare_debian(host_image):
    job = ["mrctl", "run", "order-topn", "-i", "/usr/share/minimr/examples/orders.csv", "-p", "n=2"]
    assert call("docker", "run", "--rm", "--network=none", host_image, *job) == SAMPLE_RESULT


def test_it_queries_parquet_on_a_bare_debian(host_image, parquet):
    folder, answer = parquet
    options = ["--rm", "--network=none", f"--volume={folder}:/sales:ro"]
    query = ["mrctl", "sql", PARQUET_QUERY.format("/sales/*.parquet")]
    assert call("docker", "run", *options, host_image, *query) == answer


def test_it_brings_every_library_that_the_programs_name(host_image):
    script = r"""grep -aohE 'lib[a-z0-9_-]+\.so\.[0-9]+' /usr/bin/mr* | sort -u |
        while read -r name; do ls /usr/lib/*/"$name" /lib/*/"$name" 2>/dev/null | grep -q . &&
            echo "has $name" || echo "lacks $name"; done"""
    found = docker("run", "--rm", "--network=none", host_image, "sh", "-c", script)
    assert "has libpq.so.5" in found and "lacks" not in found


def test_lintian_finds_nothing(package):
    result = run(Path("lintian"), "--fail-on=error,warning", package)
    assert (result.returncode, result.stdout.decode()) == (0, ""), result.stderr


def test_its_changelog_starts_at_its_version(package, tmp_path):
    call("dpkg-deb", "--extract", package, tmp_path)
    version = call("dpkg-deb", "--field", package, "Version").strip()
    changelog = gzip.decompress((tmp_path / "usr/share/doc/minimr/changelog.gz").read_bytes())
    assert changelog.decode().startswith(f"minimr ({version}) ")


def test_an_install_enables_and_starts_nothing(package):
    assert on_a_host("install; enabled; asked; id -un minimr", package) == ["minimr"]


def test_a_removal_stops_the_daemons_and_a_reinstall_finds_all_as_it_was(package):
    script = """install; enable
        echo 'slots: 7' >>/etc/minimr/worker.yaml; echo secret >/var/lib/minimr/key
        dpkg --remove minimr >&2; install
        asked; enabled; tail -qn 1 /etc/minimr/worker.yaml /var/lib/minimr/key"""
    stop = "stop mr-worker.service mr-master.service"
    assert on_a_host(script, package) == [stop, ENABLED, "slots: 7", "secret"]


def test_a_removal_heeds_policy_rc_d(package):
    script = r"""install; enable
        printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
        dpkg --remove minimr >&2; asked; enabled"""
    assert on_a_host(script, package) == [ENABLED]


def test_an_upgrade_from_the_release_stops_nothing_and_a_purge_leaves_nothing(package, released):
    script = """install released; enable; install
        asked; enabled; stat -c '%G %a' /etc/minimr/worker.yaml
        dpkg --purge minimr >&2
        find /etc /usr /var/lib -name 'minimr*' -o -name mrctl -o -name 'mr-*'"""
    assert on_a_host(script, package, released) == [ENABLED, "minimr 640"]
