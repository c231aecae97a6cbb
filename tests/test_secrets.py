"""What is masked, and what is left alone."""

import pytest

from react_agent.support.secrets import Secrets


def knowing(**settings):
    secrets = Secrets()
    for name, value in settings.items():
        secrets.add_if_secret(name, value)
    return secrets


def test_a_secret_that_holds_another_is_masked_whole():
    secrets = knowing(SHORT_KEY="hunter-two", LONG_KEY="hunter-two-and-more")
    assert secrets.mask("sent hunter-two-and-more") == "sent [secret]"


def test_a_token_is_masked_without_its_scheme():
    secrets = knowing(Authorization="Token open-sesame")
    assert secrets.mask("open-sesame has expired") == "[secret] has expired"


def test_a_token_is_masked_under_an_innocent_name():
    secrets = knowing(OPTIONS="--login ghp_abcdefgh12 --quiet")
    assert secrets.mask("ghp_abcdefgh12 --quiet") == "[secret] --quiet"


def test_the_login_of_any_address_is_masked():
    assert Secrets().mask("postgres://ann:pw@db/shop") == "postgres://[secret]@db/shop"


@pytest.mark.parametrize("setting", [{"AWS_REGION": "ap-northeast-1"}, {"API_KEY": "ollama"}])
def test_a_plain_value_is_left_alone(setting):
    (value,) = setting.values()
    assert knowing(**setting).mask(value) == value


def test_what_the_user_wrote_in_the_question_is_left_alone():
    secrets = knowing(DB_PASSWORD="postgres")
    assert secrets.mask("postgres is up", public="Is postgres up?") == "postgres is up"
