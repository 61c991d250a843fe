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
