import fs from 'node:fs';
import path from 'node:path';
import { type Config, interpret } from '../config/config.ts';
import { type DiscoveryOptions, discoverPaths, type Paths } from '../config/discovery.ts';
import { type ConfigDocument, readDocument } from '../config/document.ts';
import { applyOverlays, type Overlay } from '../config/overlay.ts';
import { toNode } from '../config/tree.ts';
import { NotFound, Refusal } from '../model/errors.ts';
import type { Finding } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { parseRules } from '../model/release.ts';
import type { Served } from '../model/served.ts';
import type { Session } from '../model/session.ts';
import type { Abilities, Listing, ListScope, SessionSource, StorageKind, Transcript } from '../model/source.ts';
import { STORE_ELSEWHERE } from '../model/source.ts';
import { breathe } from '../model/time.ts';
import { defaultAgent } from '../rules/agents.ts';
import { DEFAULT_AGENT, normaliseId } from '../rules/keys.ts';
import { type Detection, detectProfile } from '../rules/profiles/detect.ts';
import { type Profile, profileNamed } from '../rules/profiles/profile.ts';
import { fileVersion } from './files.ts';
import { NATIVE_MARKER } from './layout.ts';
import { openSources } from './sources.ts';
import { findUnmigrated } from './unmigrated.ts';

export interface InstallationOptions extends DiscoveryOptions {
  agent?: string;
  rules?: string;
  overlays?: readonly Overlay[];
  /** Lets a command leave out the rows that it does not need. */
  scope?: ListScope;
  /** Stands in for the files when there are none. */
  remote?: { source: SessionSource; release?: string; config?: unknown };
}

/** One look at a state directory: its config, its rules and its sessions. It never changes, and can only read. */
export interface Installation {
  options: InstallationOptions;
  paths: Paths;
  /** Whether there is a config, a marker or a store to speak of. */
  hasState: boolean;
  config: Config;
  configFiles: string[];
  profile: Profile;
  detection: Detection;
  storage: StorageKind;
  /** What every one of the sources can do. */
  can: Abilities;
  sources: SessionSource[];
  /** Newest first, of the chosen agent or of all. */
  sessions: Session[];
  /** Stores and rows that could not be read. The config has its own list. */
  problems: Finding[];
  /** What it was made from, to tell whether a later look would differ. */
  inputs: { version: string; document: ConfigDocument; unjudged: Config; listings: Listing[]; all: Session[] };
}

const versionOf = (paths: Paths, configFiles: string[]): string =>
  [paths.configFile, ...[...configFiles, path.join(paths.stateDir, NATIVE_MARKER)].map(fileVersion)].join();

export const hasSameConfig = ({ paths, configFiles, inputs }: Installation): boolean =>
  inputs.version === versionOf(paths, configFiles);

function readConfig(paths: Paths, options: InstallationOptions): Omit<Installation['inputs'], 'listings' | 'all'> {
  const { remote, env } = options;
  const local = readDocument(paths, env);
  const written = remote
    ? { ...local, root: toNode(remote.config ?? {}, { file: remote.source.location }), problems: [] }
    : local;
  const document = { ...written, root: applyOverlays(written.root, options.overlays ?? []) };
  // The stores say which release this is, and the config says where the stores are. Native rules accept the most.
  return { version: versionOf(paths, document.files), document, unjudged: interpret(document, { profile: 'native' }) };
}

export const missingStore = (file: string, message: string): Finding => ({
  code: 'missing-store',
  severity: 'error',
  message,
  fix: t`Put it back, or restore it from a backup. Until then, every chat starts afresh.`,
  file,
});

/** A store that had sessions and is gone must not pass for an empty one. */
function vanishedStores(previous: Installation | undefined, sources: readonly SessionSource[]): Finding[] {
  const { sources: earlier = [], problems = [], inputs } = previous ?? {};
  const stores = [
    ...earlier
      .filter(({ can }, at) => can.readFiles && inputs?.listings[at]?.sessions.length)
      .map(({ location }) => location),
    ...problems.flatMap(({ code, file }) => (code === 'missing-store' && file) || []),
  ];
  return stores
    .filter((store) => !fs.existsSync(store) && !sources.some(({ tables }) => tables?.replaces === store))
    .map((store) => missingStore(store, t`${store} has vanished, and its sessions with it.`));
}

/** Given the `previous` look, rereads only what changed, and returns that same object if nothing did. */
export async function openInstallation(options: InstallationOptions, previous?: Installation): Promise<Installation> {
  const override = options.rules === undefined ? undefined : parseRules(options.rules);
  const paths = discoverPaths(options);
  const exists = (name: string): boolean => fs.existsSync(path.resolve(paths.stateDir, name));
  const sameConfig =
    previous?.options === options && previous.inputs.version === versionOf(paths, previous.configFiles);
  const { version, document, unjudged } = sameConfig ? previous.inputs : readConfig(paths, options);

  const reusable = previous?.sources.filter(({ files }) => files || previous.options.scope === options.scope) ?? [];
  const located = options.remote
    ? [options.remote.source]
    : await openSources(paths, unjudged.settings, reusable, options.scope);
  for (const source of previous?.sources ?? []) if (!located.includes(source)) source.close();
  const listings = await Promise.all(located.map((source) => source.list()));
  const sameListings =
    previous?.inputs.listings.length === listings.length &&
    listings.every((listing, index) => listing === previous.inputs.listings[index]);
  if (sameConfig && sameListings) return previous;

  const all = sameListings ? previous.inputs.all : await newestFirst(listings);
  const configRelease = [unjudged.written('meta.lastTouchedVersion'), unjudged.written('wizard.lastRunVersion')];
  const can = {
    readFiles: located.every((source) => source.can.readFiles),
    takeEngineWrites: located.every((source) => source.can.takeEngineWrites),
  };
  const hasSessionDatabase = located.some((source) => source.tables);
  const detection = detectProfile({
    hasNativeMarker: exists(NATIVE_MARKER),
    hasSessionDatabase,
    servedRelease: options.remote?.release,
    databaseReleases: listings.flatMap(({ release }) => release ?? []),
    configRelease: configRelease.find((release) => typeof release === 'string'),
    hasSharedDatabase: exists('state/openclaw.sqlite'),
    hasDeviceFiles: exists('identity/device.json') || exists('devices/paired.json'),
    rows: hasSessionDatabase ? [] : all.map(({ row }) => row),
  });
  const unmigrated = await Promise.all(
    located.map((source, index) => findUnmigrated(source, listings[index] as Listing, configRelease[0])),
  );
  const profile = profileNamed(override ?? detection.profile, options.rules ?? detection.release);
  const judge = { profile: profile.name, release: override ? options.rules : detection.release };
  const sameJudge =
    sameConfig && previous.profile.name === profile.name && previous.detection.release === detection.release;
  const agent = options.agent === undefined ? undefined : normaliseId(options.agent, DEFAULT_AGENT);
  return {
    options,
    paths,
    hasState: options.remote !== undefined || [paths.configFile, NATIVE_MARKER, 'agents'].some(exists),
    config: sameJudge ? previous.config : profile.name === 'native' ? unjudged : interpret(document, judge),
    configFiles: document.files,
    profile,
    detection,
    storage: located.find(({ files }) => !files)?.kind ?? 'jsonl',
    can,
    sources: located,
    sessions: agent === undefined ? all : all.filter(({ agentId }) => agentId.toLowerCase() === agent),
    problems: [
      ...vanishedStores(previous, located),
      ...unmigrated.flat(),
      ...listings.flatMap(({ problems }) => problems),
    ],
    inputs: { version, document, unjudged, listings, all },
  };
}

/** Some of its sessions are in a database server, which only the gateway can ask. */
export const isStoredElsewhere = ({ problems }: Installation): boolean =>
  problems.some(({ code }) => code === STORE_ELSEWHERE);

export function closeInstallation({ sources }: Installation): void {
  for (const source of sources) source.close();
}

export const NO_FILES_HINT = t`Run clawscope on the gateway's machine, or on a copy with --state-dir.`;

export const whyNoFiles = ({ can }: Installation): string | undefined =>
  can.readFiles ? undefined : t`This needs the state directory's files, and clawscope has only the gateway's API.`;

export function requireFiles(installation: Installation): void {
  const reason = whyNoFiles(installation);
  if (reason) throw new Refusal('needs-files', reason, NO_FILES_HINT);
}

/** For an installation that cannot read files. */
export const servedBy = ({ sources }: Installation): Served => sources.find(({ served }) => served)?.served as Served;

/** The agent that a new session belongs to. */
export function chosenAgent({ options, config, profile }: Installation): string {
  return normaliseId(options.agent ?? defaultAgent(config.settings, profile), DEFAULT_AGENT);
}

export function sourceOf({ sources }: Installation, session: Session): SessionSource {
  const source = sources.find(({ location }) => location === session.store);
  if (source) return source;
  throw new NotFound('store-gone', t`${session.store} is no longer one of the stores.`, t`Check session.store.`);
}

export const transcriptOf = (installation: Installation, session: Session): Transcript =>
  sourceOf(installation, session).transcript(session);

/** The sessions of all listings. In steps, and on copies of the times, because 50,000 rows of many shapes are slow to compare. */
async function newestFirst(listings: readonly Listing[]): Promise<Session[]> {
  const sessions = ([] as Session[]).concat(...listings.map((listing) => listing.sessions));
  const timed = sessions.map((session) => ({ session, time: session.row.updatedAt ?? 0 }));
  await breathe();
  timed.sort((a, b) => b.time - a.time);
  await breathe();
  return timed.map(({ session }) => session);
}
