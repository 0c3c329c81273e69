"""What a new window takes from a cache or puts off is there when it is needed."""

import io
import json
import zipfile

import pytest

from pixelide.desk import browser_cache
from tests.support import act, key, typed

_DOWNLOADED = (
    "performance.getEntriesByType('resource').find(e => e.name.endsWith('/workbench.js')).transferSize"
)
_TEXT_OF = "document.querySelector({!r})?.innerText ?? ''"


def web_extension():
    """It has no part for Node.js, so it can only run in the page's worker."""
    manifest = {"name": "web", "publisher": "test", "version": "1.0.0", "engines": {"vscode": "^1.80.0"}}
    manifest |= {"displayName": "Greeter", "browser": "main.js", "extensionKind": ["web"]}
    manifest |= {"contributes": {"commands": [{"command": "web.greet", "title": "Greet"}]}}
    greet = "() => void vscode.window.showInformationMessage('Hello from a ' + self.constructor.name)"
    script = f"exports.activate = () => vscode.commands.registerCommand('web.greet', {greet});"
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest))
        archive.writestr("extension/main.js", f"const vscode = require('vscode'); {script}")
    return stream.getvalue()


def test_settings_have_their_schema(shared_ide):
    driver = shared_ide({".vscode/settings.json": "{\n\n}"})
    driver.do(key("Down"), typed('"editor.fontSi'))
    driver.until(lambda: "editor.fontSize" in driver.evaluate(_TEXT_OF.format(".suggest-widget")))


def test_a_primed_window_lists_and_runs_a_web_extension_installed_in_it(ide):
    if not browser_cache.folder(None).is_dir():
        pytest.skip("Run `pixelide setup` for this test.")
    driver = ide({"web.vsix": web_extension()}, open=[], mode="assisted")
    assert driver.evaluate(_DOWNLOADED) == 0

    driver.do(key("ctrl+shift+x"))
    package = {"$mid": 1, "scheme": "file", "path": "/workspace/web.vsix"}
    driver.do(act("run_command", command="workbench.extensions.installExtension", arguments=[package]))
    driver.until(lambda: "Greeter" in driver.evaluate(_TEXT_OF.format(".sidebar")))
    driver.do(act("run_command", command="web.greet"))
    driver.until(lambda: "WorkerGlobalScope" in driver.evaluate(_TEXT_OF.format(".notifications-toasts")))
