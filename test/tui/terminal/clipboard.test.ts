import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { clipboardPrograms } from '../../../src/config/platform.ts';
import { toClipboard } from '../../../src/tui/terminal/clipboard.ts';
import { scratch, stateWith } from '../../support/state.ts';
import { launch } from '../../support/tui.tsx';

test.each([
  ['darwin', {}, ['pbcopy']],
  ['darwin', { SSH_CONNECTION: 'a' }, []],
  ['win32', {}, ['clip.exe']],
  ['linux', { WSL_DISTRO_NAME: 'Debian' }, ['clip.exe']],
  ['linux', { WAYLAND_DISPLAY: 'w', DISPLAY: ':0' }, ['wl-copy', 'xclip', 'xsel']],
  ['linux', {}, []],
])('%s with %o tries %o', (platform, env, programs) => {
  expect(clipboardPrograms(platform, env).map(([name]) => name)).toEqual(programs);
});

test.runIf(process.platform === 'linux')(
  'a program that works is known to have copied; the terminal is not',
  async () => {
    const directory = scratch();
    const install = (name, script) =>
      fs.writeFileSync(path.join(directory, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const written = [];
    const copy = () => toClipboard('你好', { PATH: directory, DISPLAY: ':0' }, { write: (text) => written.push(text) });
    install('xclip', 'exit 1');
    expect([await copy(), written.splice(0)]).toEqual([false, ['\u001b]52;c;5L2g5aW9\u0007']]);
    install('xsel', `/bin/cat > ${directory}/copied`);
    expect([await copy(), written, fs.readFileSync(path.join(directory, 'copied'), 'utf8')]).toEqual([
      true,
      [],
      '你好',
    ]);
  },
);

test('no control character is copied, and "Copied" is said only when it is known', async () => {
  const app = await launch(
    stateWith({}, { 'agent:main:main': { entries: [{ role: 'user', content: 'a\u001b[201~\u0007b\n\tc\u202e' }] } }),
  );
  expect(await app.press('2', 'c')).toContain('Copied the text.');
  expect(app.copied).toEqual(['a[201~b\n\tc']);
  app.stores.terminal.toClipboard = async () => false;
  expect(await app.press('c')).toContain('Asked the terminal to copy');
});
