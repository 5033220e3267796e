import { execFile } from 'node:child_process';
import { clipboardPrograms } from '../../config/platform.ts';
import { SECOND } from '../../model/time.ts';

type Env = Readonly<Record<string, string | undefined>>;

function succeeds([program = '', ...words]: string[], text: string, env: Env): Promise<boolean> {
  return new Promise((resolve) => {
    const child = execFile(program, words, { env: { ...env, LC_ALL: 'en_US.UTF-8' }, timeout: 3 * SECOND });
    child.on('error', () => resolve(false));
    child.on('exit', (code) => {
      // xclip leaves a process behind that would hold these open.
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
      resolve(code === 0);
    });
    child.stdin?.on('error', () => {}).end(text, program === 'clip.exe' ? 'utf16le' : 'utf8');
  });
}

/** Resolves to whether the text is known to have arrived. A terminal does not say what it did with OSC 52. */
export async function toClipboard(text: string, env: Env, stdout: NodeJS.WritableStream): Promise<boolean> {
  for (const program of clipboardPrograms(process.platform, env)) if (await succeeds(program, text, env)) return true;
  stdout.write(`\u001b]52;c;${Buffer.from(text).toString('base64')}\u0007`);
  return false;
}
