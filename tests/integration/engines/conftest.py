import pytest

from checking_relay import behind_checking_relay


@pytest.fixture(scope="module")
def gateway(gateway, check_reply):
    with behind_checking_relay(gateway, check_reply) as relayed:
        yield relayed
    # An engine without a login must send only what `auth.anonymous` lets in.
    assert relayed.authorizations <= {None, "Bearer None"}
