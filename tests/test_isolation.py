import subprocess


def test_children_have_only_loopback_and_it_answers_for_the_tracker(loopback_only):
    addresses = subprocess.check_output(["ip", "-brief", "address"], text=True).splitlines()
    assert [line.split()[0] for line in addresses] == ["lo"]
    assert "100.1.1.1/32" in addresses[0]
