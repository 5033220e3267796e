import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { BadInput } from '../model/errors.ts';
import { t } from '../model/language.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface DiscoveryOptions {
  env: Environment;
  stateDir?: string;
  profile?: string;
  configFile?: string;
}

export interface Paths {
  home: string;
  stateDir: string;
  configFile: string;
  /** Whether the operator chose the directory, by a flag or a variable. */
  chosen: boolean;
  /** OpenClaw's name for it, unless it is the default one. It decides the port and the log's name. */
  profile?: string;
  /** Every directory that was considered, in order. */
  searched: string[];
}

const STATE_NAMES = ['.openclaw', '.clawdbot', '.moldbot', '.moltbot', '.clawscope'];
const PROFILE_DIRECTORY = /^\.openclaw(?:-([\w-]{1,64}))?$/;
const CONFIG_NAMES = ['openclaw.json', 'clawdbot.json', 'moldbot.json', 'moltbot.json'];

export const expandHome = (file: string, home: string): string => file.replace(/^~(?=$|[\\/])/, () => home);

export const withTilde = (file: string, home: string): string =>
  file === home || file.startsWith(home + path.sep) ? `~${file.slice(home.length)}` : file;

const firstSet = (...values: (string | undefined)[]): string | undefined =>
  values.map((value) => value?.trim()).find(Boolean);

function profileDirectory(profile: string, home: string): string {
  if (!/^[\w-]{1,64}$/.test(profile)) {
    throw new BadInput('bad-profile', t`"${profile}" is not a profile name.`, t`Use letters, digits, "-" and "_".`);
  }
  return path.join(home, profile.toLowerCase() === 'default' ? '.openclaw' : `.openclaw-${profile}`);
}

export function homeIn(env: Environment): string {
  const systemHome = firstSet(env.HOME, env.USERPROFILE) ?? os.homedir();
  return path.resolve(expandHome(firstSet(env.OPENCLAW_HOME) ?? systemHome, systemHome));
}

function profileOf(stateDir: string, home: string, named: string | undefined): string | undefined {
  const inHome = path.dirname(stateDir) === home ? PROFILE_DIRECTORY.exec(path.basename(stateDir)) : undefined;
  const name = inHome ? inHome[1] : named;
  return name?.toLowerCase() === 'default' ? undefined : name;
}

/** The state directories in the home directory: OpenClaw's own, its profiles, its earlier names and clawscope's. */
export function stateDirectoriesIn(home: string): string[] {
  const names = fs.existsSync(home) ? fs.readdirSync(home).sort() : [];
  const holdsState = (dir: string): boolean =>
    [...CONFIG_NAMES, 'agents'].some((name) => fs.existsSync(path.join(dir, name)));
  const wanted = new Set([...names.filter((name) => PROFILE_DIRECTORY.test(name)), ...STATE_NAMES]);
  return [...wanted].map((name) => path.join(home, name)).filter(holdsState);
}

/** Finds the state directory and the config the way OpenClaw does, then tries `~/.clawscope`. */
export function discoverPaths({ env, ...flags }: DiscoveryOptions): Paths {
  const home = homeIn(env);
  const absolute = (file: string): string => path.resolve(expandHome(file, home));

  const chosen =
    firstSet(flags.stateDir, env.OPENCLAW_STATE_DIR, env.CLAWDBOT_STATE_DIR) ??
    (flags.profile === undefined ? undefined : profileDirectory(flags.profile, home));
  const searched = chosen ? [absolute(chosen)] : STATE_NAMES.map((name) => path.join(home, name));
  const stateDir = searched.find((dir) => fs.existsSync(dir)) ?? (searched.at(-1) as string);

  const namedConfig = firstSet(flags.configFile, env.OPENCLAW_CONFIG_PATH);
  const candidates = namedConfig ? [absolute(namedConfig)] : CONFIG_NAMES.map((name) => path.join(stateDir, name));
  const configFile = candidates.find((file) => fs.existsSync(file)) ?? (candidates[0] as string);
  if (flags.configFile && !fs.existsSync(configFile)) {
    throw new BadInput('no-config', t`${configFile}: no such file.`, t`Check the path given to --config.`);
  }
  const profile = profileOf(stateDir, home, firstSet(flags.profile, env.OPENCLAW_PROFILE));
  return { home, stateDir, configFile, chosen: chosen !== undefined, profile, searched };
}
