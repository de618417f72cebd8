import pytest

from checking_relay import behind_checking_relay


@pytest.fixture(scope="module")
def gateway(gateway, check_reply):
    with behind_checking_relay(gateway, check_reply) as relayed:
        yield relayed
