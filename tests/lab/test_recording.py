"""`claude plugin test` starts no process, so it judges a session recorded a moment before."""

import json

from tests.lab import main_job

# Not a file of its own: validation would look for ./recorded beside it.
CHECKS = """
import { expect, test } from 'claude-code/testing'
import { lastRequest, results } from './recorded'

test('the Bash call is refused', () => {
  expect(results[0].is_error).toBe(true)
  expect(results[0].text).toContain('[team/no-touch]')
})

test('the Write is refused', () => {
  expect(results[1].is_error).toBe(true)
  expect(results[1].text).toContain('[team/generated]')
})

test('the harmless call runs', () => {
  expect(results[2]).toEqual({ is_error: false, text: 'hello' })
})

test('the steer reaches the model', () => {
  expect(lastRequest).toContain('Prefer printf to echo.')
})
"""


def test_claude_plugin_test_passes_on_a_fresh_recording(lab):
    session = main_job.run(lab)
    recording = {
        "results": [result._asdict() for result in session.results],
        "lastRequest": json.dumps(session.steps[-1]["messages"]),
    }
    # The runner takes only a plugin that has a module.
    files = {
        ".claude-plugin/plugin.json": '{"name": "recording", "version": "1.0.0"}',
        "hooks/hooks.json": '{"modules": ["./register.ts"]}',
        "hooks/register.ts": "export const register = () => {}\n",
        "recorded.ts": "".join(
            f"export const {k} = {json.dumps(v)}\n" for k, v in recording.items()
        ),
        "main_job.test.ts": CHECKS,
    }
    for name, text in files.items():
        lab.write(lab.folder / "recording" / name, text)
    report = lab.command(lab.claude, "plugin", "test", lab.folder / "recording")
    assert "4 pass" in report and "0 fail" in report
