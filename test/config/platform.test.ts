import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { logDirectories, serviceLog, sharedLockDirectories, startTimeQuestion } from '../../src/config/platform.ts';
import { cli } from '../support/cli.ts';
import { scratch, write } from '../support/state.ts';

const MAC = { platform: 'darwin', env: { TMPDIR: '/var/folders/x1/T/' }, home: '/Users/ines', uid: 501 };
const WINDOWS = { platform: 'win32', env: { TEMP: 'C:\\Users\\ines\\AppData\\Local\\Temp' }, home: 'C:\\Users\\ines' };
const LINUX = { platform: 'linux', env: { TMPDIR: '/tmp' }, home: '/home/ines', uid: 1000 };

test('logs and locks are looked for where each platform has them', () => {
  const onWindows = ['C:\\Users\\ines\\AppData\\Local\\Temp\\openclaw'];
  expect([logDirectories(WINDOWS), sharedLockDirectories(WINDOWS, 0)]).toEqual([onWindows, onWindows]);
  expect(logDirectories(MAC)).toEqual(['/tmp/openclaw', '/var/folders/x1/T/openclaw-501']);
  expect(sharedLockDirectories(MAC, 501)).toEqual(['/var/folders/x1/T/openclaw-501', '/tmp/openclaw-501']);
  expect(sharedLockDirectories(LINUX, 998)).toEqual(['/tmp/openclaw-1000', '/tmp/openclaw-998']);
  expect([serviceLog(MAC), serviceLog(MAC, 'work'), serviceLog(LINUX), serviceLog(WINDOWS)]).toEqual([
    '/Users/ines/Library/Logs/openclaw/gateway.log',
    '/Users/ines/Library/Logs/openclaw/gateway-work.log',
    undefined,
    undefined,
  ]);
});

test.each([
  ['darwin', 'Thu Oct  1 09:05:07 2026    \n', Date.parse('2026-10-01T09:05:07Z') / 1000, 3600],
  ['win32', '2026-10-01T09:05:07.1234567Z\r\n', Date.parse('2026-10-01T09:05:07.123Z'), 3_600_000],
])('on %s a pid counts as reused only if its process clearly started later', (platform, answer, startTime, hour) => {
  const { isAnother } = startTimeQuestion(platform, 4242);
  expect([isAnother(answer, startTime), isAnother(answer, startTime - hour), isAnother('', 1)]).toEqual([
    false,
    true,
    false,
  ]);
});

test("a profile's own log is read, and on macOS what launchd kept from before the logger started", async () => {
  const [HOME, TMPDIR] = [scratch(), scratch()];
  write(path.join(HOME, '.openclaw-my_Bot/openclaw.json'), { meta: { lastTouchedVersion: '2026.9.6' } });
  const logged = (message) => `${JSON.stringify({ time: '2026-10-01T09:00:00Z', message })}\n`;
  const directory = path.join(TMPDIR, `openclaw-${process.getuid()}`);
  write(path.join(directory, 'openclaw-2026-10-01.log'), logged('of the default profile'));
  write(path.join(directory, 'openclaw-my-0-1bot-2026-10-01.log'), logged('ready'));
  const printed = path.join(HOME, 'Library/Logs/openclaw/gateway-my_Bot.log');
  write(printed, '2026-10-01T09:00:00.000+00:00 [gateway] ready\nConfig invalid\n');
  fs.utimesSync(printed, new Date('2026-10-02'), new Date('2026-10-02'));
  const messages = async () => {
    const { stdout } = await cli(undefined, ['logs', '--json', '--profile', 'my_Bot'], { env: { HOME, TMPDIR } });
    return stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).message);
  };
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('linux');
  onTestFinished(() => platform.mockRestore());
  expect(await messages()).toEqual(['ready']);
  platform.mockReturnValue('darwin');
  expect(await messages()).toEqual(['ready', 'Config invalid']);
});
