import path from 'node:path';
import { interpret } from '../../config/config.ts';
import { discoverPaths, type Environment, type Paths, stateDirectoriesIn, withTilde } from '../../config/discovery.ts';
import { readDocument } from '../../config/document.ts';
import { findGatewayLock } from '../../storage/gateway-lock.ts';
import type { Installation } from '../../storage/installation.ts';

/** Something that clawscope can be pointed at: a state directory, or the gateway elsewhere that its config names. */
export interface InstallationChoice {
  /** Unique among the choices. */
  name: string;
  stateDir: string;
  gatewayUrl?: string;
  /** For people: the directory or the address. */
  place: string;
  hasGateway?: boolean;
  /** The one that the command line named. */
  isFirst?: boolean;
}

/** Variables that say where one installation is, and so are wrong for every other. */
const PLACING = ['STATE_DIR', 'CONFIG_PATH', 'PROFILE', 'GATEWAY_URL', 'GATEWAY_PORT'].map(
  (name) => `OPENCLAW_${name}`,
);

/** A port of 0 names no place: it forbids looking for one. */
export const environmentForAnother = (env: Environment): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name, value]) => !PLACING.includes(name) || value === '0'));

const hostOf = (url: string): string => (URL.canParse(url) && new URL(url).host) || 'remote';

function directoryName({ stateDir, home, profile }: Paths): string {
  if (stateDir === path.join(home, '.openclaw')) return 'default';
  return profile ?? path.basename(stateDir).replace(/^\./, '');
}

/** Where its sessions come from, as the header shows it. */
export const placeOfInstallation = ({ options, paths }: Installation): string =>
  options.remote?.source.location ?? withTilde(paths.stateDir, paths.home);

const nameOfInstallation = ({ options, paths }: Installation): string =>
  options.remote ? hostOf(options.remote.source.location) : directoryName(paths);

function choicesIn(stateDir: string, env: Environment): InstallationChoice[] {
  const paths = discoverPaths({ env, stateDir });
  const place = withTilde(stateDir, paths.home);
  const local = {
    name: directoryName(paths),
    stateDir,
    place,
    hasGateway: findGatewayLock({ paths, options: { env } }) !== undefined,
  };
  const url = interpret(readDocument(paths, env), { profile: 'native' }).settings.gateway?.remote?.url;
  if (!url) return [local];
  return [local, { name: hostOf(url), stateDir, gatewayUrl: url, place: url.replace(/\/$/, '') }];
}

/** The first installation, the profiles in the home directory, and the remotes that their configs name. */
export function installationChoices(first: Installation): InstallationChoice[] {
  const { paths, options } = first;
  const env = environmentForAnother(options.env);
  const directories = new Set([...stateDirectoriesIn(paths.home), ...(options.remote ? [] : [paths.stateDir])]);
  const found = [...directories].flatMap((stateDir) => choicesIn(stateDir, env));
  const place = placeOfInstallation(first);
  const own = { ...found.find((one) => one.place === place), name: nameOfInstallation(first), place, isFirst: true };
  const all = [{ ...own, stateDir: paths.stateDir }, ...found].filter(
    (one, index, others) => others.findIndex((other) => other.place === one.place) === index,
  );
  return all.map((one, index) =>
    all.findIndex(({ name }) => name === one.name) === index ? one : { ...one, name: one.place },
  );
}
