import pytest
from made_saccades import write_recording


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Five simulated participants with two recordings each."""
    folder = tmp_path_factory.mktemp("corpus")
    for seed in range(10):
        write_recording(folder / f"sim{seed // 2}__run{seed % 2}.npz", seed=seed)
    return folder
