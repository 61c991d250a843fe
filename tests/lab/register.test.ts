// The module alone, under `claude plugin test`. The runner starts no process, so each test plays
// the engine. What the real engine replies is tested in test_module_events.py.

import type { On } from 'claude-code'
import { expect, test } from 'claude-code/testing'

const CHECK = { tool: 'Bash', input: { command: 'ls' } }
const ENGINE = { plugin: 'engine', tier: 'core' } as const
const ANY = { names: null, steady: false }

/** Gives what the module sends and logs, and the facts that a test may change. */
function engine(on: On, events: object, reply: object | Error) {
  const sent: Record<string, unknown>[] = []
  const facts = { session: 'one', edition: 1, version: '2.10.0', failsOpen: false }
  const world = { sent, logged: [] as string[], ...facts }
  const list = () =>
    JSON.stringify({ events, edition: world.edition, failsOpen: world.failsOpen })
  on('session.version', () => ({ value: { version: world.version } }))
  on('session.id', () => ({ value: world.session }))
  on('session.cwd', () => ({ value: '/project' }))
  on('session.info', () => ({ value: { transcriptPath: '' } }))
  on('process.hookEnv', () => ({ value: { CLAUDE_PLUGIN_DATA: '/data' } }))
  on('env.get', () => ({ value: undefined }))
  on('fs.read', () => ({ value: list() }))
  on('ui.invalidate', () => ({ value: undefined }))
  on('ui.log', (_, e) => (world.logged.push(e.text), { value: undefined }))
  on('process.run', (_, e) => {
    world.sent.push(JSON.parse(e.init?.stdin ?? ''))
    const streams = { stderr: '', isStdoutTruncated: false, isStderrTruncated: false }
    const exitCode = reply instanceof Error ? 1 : 0
    return { value: { exitCode, stdout: JSON.stringify(reply), ...streams } }
  })
  return world
}

function describing(on: On) {
  on('tool.describe', (_, e) => ({ description: e.description }))
  return (tool: string) => ({ tool, description: 'Runs.', provider: ENGINE })
}

test('only a watched tool reaches the engine', async ($, on) => {
  const world = engine(on, { 'tool.describe': { ...ANY, names: ['Bash'] } }, { appended: 'More.' })
  const tool = describing(on)
  expect((await $.tool.describe(tool('Read'))).description).toBe('Runs.')
  expect((await $.tool.describe(tool('Bash'))).description).toBe('Runs.\n\nMore.')
  expect(world.sent.map(payload => payload.tool)).toEqual(['Bash'])
})

test('a steady reply is kept until a policy file or the session changes', async ($, on) => {
  const world = engine(on, { 'tool.describe': { ...ANY, steady: true } }, { replaced: { 0: 'New.' } })
  const tool = describing(on)
  await $.tool.describe(tool('Bash'))
  expect((await $.tool.describe(tool('Bash'))).description).toBe('New.')
  expect(world.sent.length).toBe(1)
  world.edition = 2
  await $.tool.describe(tool('Bash'))
  expect(world.sent.length).toBe(2)
  world.session = 'two'
  await $.tool.describe(tool('Bash'))
  expect(world.sent.length).toBe(3)
})

test('the reply to a failure is not kept', async ($, on) => {
  const world = engine(on, { 'tool.describe': { ...ANY, steady: true } }, { failed: true })
  const tool = describing(on)
  await $.tool.describe(tool('Bash'))
  await $.tool.describe(tool('Bash'))
  expect(world.sent.length).toBe(2)
})

test('a launcher that fails leaves a text as it was, and the user is told', async ($, on) => {
  const world = engine(on, { 'tool.describe': ANY }, new Error())
  const tool = describing(on)
  expect((await $.tool.describe(tool('Bash'))).description).toBe('Runs.')
  expect(world.logged.join()).toContain('cpo doctor')
})

test('a launcher that fails refuses a permission', async ($, on) => {
  engine(on, { 'tool.check': ANY }, new Error())
  on('tool.check', () => ({ decision: 'allow' }))
  expect((await $.tool.check(CHECK)).decision).toBe('deny')
})

test('a launcher that fails lets a permission stand if the settings say so', async ($, on) => {
  engine(on, { 'tool.check': ANY }, new Error()).failsOpen = true
  on('tool.check', () => ({ decision: 'allow' }))
  expect((await $.tool.check(CHECK)).decision).toBe('allow')
})

test('on a host that is too old the module stands aside', async ($, on) => {
  engine(on, { 'tool.check': ANY }, { verdict: 'deny' }).version = '2.1.99'
  on('tool.check', () => ({ decision: 'allow' }))
  expect((await $.tool.check(CHECK)).decision).toBe('allow')
})

for (const verdict of ['allow', 'ask']) {
  test(`${verdict} does not override the host's deny`, async ($, on) => {
    engine(on, { 'tool.check': ANY }, { verdict })
    on('tool.check', () => ({ decision: 'deny', reason: 'A rule.' }))
    expect(await $.tool.check(CHECK)).toMatchObject({ decision: 'deny', reason: 'A rule.' })
  })
}

test('an emptied section is dropped', async ($, on) => {
  engine(on, { 'prompt.section': ANY }, { replaced: { 0: '' } })
  on('prompt.section', (_, e) => ({ text: e.text }))
  expect((await $.prompt.section({ name: 'memory', text: 'Remember.' })).text).toBe(null)
})

test('a refused subagent type is not offered', async ($, on) => {
  engine(on, { 'agent.offer': ANY }, { verdict: 'deny' })
  on('agent.offer', () => ({ isOffered: true }))
  const offer = { agent: 'Plan', description: '', source: 'built-in', provider: ENGINE }
  expect(await $.agent.offer(offer)).toEqual({ isOffered: false })
})
