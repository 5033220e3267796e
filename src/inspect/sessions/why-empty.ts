import fs from 'node:fs';
import path from 'node:path';
import { type Paths, withTilde } from '../../config/discovery.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import type { SessionSource } from '../../model/source.ts';
import { namesIn } from '../../storage/files.ts';
import type { Installation } from '../../storage/installation.ts';
import { NATIVE_MARKER } from '../../storage/layout.ts';

const isUnmigrated = ({ code }: Finding): boolean => code === 'unmigrated-store';

/** The list is empty because its stores cannot be read, and not because they hold nothing. */
export const isUnreadable = (installation: Installation): boolean =>
  installation.sessions.length === 0 &&
  listingProblems(installation).some((problem) => problem.severity === 'error' && !isUnmigrated(problem));

const noState = ({ searched, home }: Paths): string =>
  t`No state found. Looked in ${searched.map((dir) => withTilde(dir, home)).join(', ')}. Pass --state-dir, or run "clawscope init".`;

/** Why the demo opens instead, if it does. An empty directory that the operator named is theirs to start in. */
export function whyDemo({ hasState, sessions, paths }: Installation): string | undefined {
  return hasState || sessions.length > 0 || (paths.chosen && fs.existsSync(paths.stateDir))
    ? undefined
    : noState(paths);
}

/** Why there are no sessions, or undefined when there are some. */
export function whyEmpty(installation: Installation): string | undefined {
  const { sessions, paths, options, sources, config } = installation;
  if (sessions.length > 0) return undefined;
  const problem = listingProblems(installation).find(({ severity }) => severity === 'error');
  if (problem)
    return isUnmigrated(problem) ? `${problem.message} ${problem.fix}` : t`No store can be read: ${problem.message}`;
  if (!installation.hasState) return noState(paths);
  const agents = new Set(
    installation.inputs.listings.flatMap((listing) => listing.sessions.map(({ agentId }) => agentId)),
  );
  if (agents.size > 0) return t`Agent "${options.agent}" has no sessions. These have: ${[...agents].join(', ')}.`;
  const lost = sources.find(
    ({ location }) =>
      !fs.existsSync(location) && namesIn(path.dirname(location)).some((name) => name.endsWith('.jsonl')),
  );
  if (lost?.files) {
    const isOurs = fs.existsSync(path.join(paths.stateDir, NATIVE_MARKER));
    const next = isOurs
      ? t`Opening the TUI, or the next write, rebuilds it.`
      : t`Restore it from a backup. "clawscope search" still reads them.`;
    return t`${lost.location} is missing, though there are transcripts beside it. ${next}`;
  }
  const unread = config.problems.some(({ code }) => code === 'invalid-config')
    ? t` The config has errors, so session.store may have been missed.`
    : '';
  return t`No sessions yet in ${sources.map(({ location }) => location).join(', ')}. The first message creates one.${unread}`;
}

const isChosen = ({ options: { agent } }: Installation, { agentId }: SessionSource): boolean =>
  agent === undefined || fold(agent) === fold(agentId);

export const chosenSources = (installation: Installation): SessionSource[] =>
  installation.sources.filter((source) => isChosen(installation, source));

/** What kept the chosen agents' stores from being listed. */
export const listingProblems = (installation: Installation): Finding[] =>
  installation.problems.filter(({ file }) =>
    installation.sources.every((source) => source.location !== file || isChosen(installation, source)),
  );
