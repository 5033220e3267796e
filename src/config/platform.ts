import os from 'node:os';
import path from 'node:path';
import type { Environment } from './discovery.ts';

/** What differs between Linux, macOS and Windows is decided in this file, from these facts. */
export interface Machine {
  platform: NodeJS.Platform;
  env: Environment;
  home: string;
  /** Windows has none. */
  uid?: number;
}

export const thisMachine = (env: Environment, home: string): Machine => ({
  platform: process.platform,
  env,
  home,
  uid: process.getuid?.(),
});

const pathsOn = ({ platform }: Machine): path.PlatformPath => (platform === 'win32' ? path.win32 : path.posix);

const temporaryDirectory = ({ platform, env }: Machine): string =>
  (platform === 'win32' ? env.TEMP || env.TMP : env.TMPDIR) || os.tmpdir();

const usersDirectory = (machine: Machine, parent: string, uid: number | undefined): string =>
  pathsOn(machine).join(parent, machine.platform === 'win32' ? 'openclaw' : `openclaw-${uid}`);

/** Where releases up to 2026.7 keep their lock. A service seldom has the TMPDIR of a login shell, or even its user. */
export function sharedLockDirectories(machine: Machine, stateOwner: number | undefined): string[] {
  const parents = [temporaryDirectory(machine), ...(machine.platform === 'win32' ? [] : ['/tmp'])];
  const users = [machine.uid, stateOwner ?? machine.uid];
  return [...new Set(parents.flatMap((parent) => users.map((uid) => usersDirectory(machine, parent, uid))))];
}

/** What clawscope keeps for its user. It is the same on every platform. */
export const userStateDirectory = (env: Environment, home: string): string =>
  path.join(env.XDG_STATE_HOME || path.join(home, '.local', 'state'), 'clawscope');

/** Where OpenClaw logs when its config names no file. */
export function logDirectories(machine: Machine): string[] {
  const fallback = usersDirectory(machine, temporaryDirectory(machine), machine.uid);
  return machine.platform === 'win32' ? [fallback] : ['/tmp/openclaw', fallback];
}

/** What launchd keeps of the gateway's output. A failure before the logger has started is only there. */
export function serviceLog({ platform, home }: Machine, profile: string | undefined): string | undefined {
  const name = profile === undefined ? 'gateway.log' : `gateway-${profile}.log`;
  return platform === 'darwin' ? path.posix.join(home, 'Library/Logs/openclaw', name) : undefined;
}

interface StartTimeQuestion {
  program: string;
  words: string[];
  env: Environment;
  /** Whether the answer is of a later process than the one whose lock has `startTime`. An unclear one is not. */
  isAnother(answer: string, startTime: number): boolean;
}

const START_SLACK_MS = 2000;

/** How to tell a reused pid where there is no /proc. OpenClaw records seconds on macOS, and milliseconds on Windows. */
export function startTimeQuestion(platform: NodeJS.Platform, pid: number): StartTimeQuestion | undefined {
  if (platform === 'darwin') {
    return {
      program: '/bin/ps',
      words: ['-o', 'lstart=', '-p', `${pid}`],
      env: { LC_ALL: 'C', TZ: 'UTC' },
      isAnother: (answer, seconds) => Date.parse(`${answer.trim()} UTC`) > seconds * 1000 + START_SLACK_MS,
    };
  }
  if (platform !== 'win32') return undefined;
  return {
    program: 'powershell.exe',
    words: ['-NoProfile', '-Command', `(Get-Process -Id ${pid}).StartTime.ToUniversalTime().ToString('o')`],
    env: {},
    isAnother: (answer, ms) => Date.parse(answer.trim()) > ms + START_SLACK_MS,
  };
}

/** The clipboard programs to try, in order. Over SSH they would fill the clipboard of the wrong machine. */
export function clipboardPrograms(platform: NodeJS.Platform, env: Environment): string[][] {
  if (env.SSH_CONNECTION || env.SSH_TTY) return [];
  if (platform === 'darwin') return [['pbcopy']];
  if (platform === 'win32' || env.WSL_DISTRO_NAME) return [['clip.exe']];
  const forX = [
    ['xclip', '-selection', 'clipboard'],
    ['xsel', '--clipboard', '--input'],
  ];
  return [...(env.WAYLAND_DISPLAY ? [['wl-copy']] : []), ...(env.DISPLAY ? forX : [])];
}

/** Process groups, and with them Ctrl-Z. */
export const hasJobControl = (platform: NodeJS.Platform): boolean => platform !== 'win32';
