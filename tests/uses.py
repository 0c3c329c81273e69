"""Helpers for the tests of which features were used."""


def uses(driver):
    """In the driver's last step."""
    return [event["subject"] for event in driver.info["events"] if event["name"] == "feature"]


def used_by(driver, *actions):
    driver.attempt(*actions)
    return uses(driver)
