import fs from 'node:fs';
import path from 'node:path';
import { Titles } from '../../inspect/sessions/titles.ts';
import { type Cure, type CureStep, LAST_GOOD } from '../../model/cure.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { type Target, targetFor } from '../../model/session.ts';
import type { Installation } from '../../storage/installation.ts';
import { CrossTalkCures, type People } from './cross-talk.ts';

interface Case {
  finding: Finding;
  installation: Installation;
  target(): Target | undefined;
  crossTalk(): CrossTalkCures;
}

type CureFinder = (one: Case) => Cure | undefined;

const onSession =
  (step: (target: Target) => CureStep): CureFinder =>
  ({ target }) => {
    const found = target();
    return found && { steps: [step(found)] };
  };

const repair = onSession((target) => ({ action: 'repair', target }));

/** A row that OpenClaw has pruned is not lost, so there only a store that is gone altogether is made again. */
const rebuild: CureFinder = ({ finding: { code, file = '' }, installation: { sources, detection } }) => {
  const store = sources.find(({ files, location }) => files && path.dirname(location) === path.dirname(file))?.location;
  const isLost = store && (code !== 'orphan-transcript' || detection.owner === 'native' || !fs.existsSync(store));
  return isLost ? { steps: [{ action: 'rebuild', store }] } : undefined;
};

const parting: CureFinder = ({ finding, crossTalk }) => crossTalk().parting(finding);

/** While the session is still shared, its notes are part of that cure. */
const notesAside: CureFinder = (one) =>
  one.target() && (parting(one) ?? onSession((target) => ({ action: 'set-notes-aside', target }))(one));

/** By code, the findings that have a cure which loses nothing. The others say what to do by hand. */
const CURES: Record<string, CureFinder> = {
  'poisoned-session': onSession((target) => ({ action: 'rewind', target, to: LAST_GOOD, removePoison: true })),
  'unpaired-tool-call': (one) => (one.finding.severity === 'info' ? undefined : repair(one)),
  'corrupt-line': repair,
  'broken-parent-chain': (one) => (one.finding.severity === 'info' ? undefined : repair(one)),
  'stale-lock': ({ finding: { file } }) => (file ? { steps: [{ action: 'unlock', file }] } : undefined),
  'corrupt-store': rebuild,
  'corrupt-row': rebuild,
  'missing-store': rebuild,
  'orphan-transcript': rebuild,
  // Later turns would leave the conversation with it, and that is the operator's choice.
  'empty-summary': (one) =>
    one.finding.subject ? onSession((target) => ({ action: 'undo', target }))(one) : undefined,
  'stuck-fallback': onSession((target) => ({ action: 'unpin-model', target })),
  'session-fenced': onSession((target) => ({ action: 'reset', target })),
  'cross-talk': parting,
  'suspect-link': (one) => (one.finding.severity === 'info' ? undefined : parting(one)),
  'identity-link-conflict': ({ crossTalk }) => crossTalk().conflict(),
  'shared-memory': notesAside,
  'shared-dm-scope': ({ finding, crossTalk }) => (finding.severity === 'info' ? undefined : crossTalk().scope()),
};

/** The findings, each with its cure if it has one. `unlink` names those who do not belong in their identity link. */
export function withCures(
  findings: readonly Finding[],
  installation: Installation,
  people: People,
  unlink: readonly string[] = [],
): Finding[] {
  let cures: CrossTalkCures | undefined;
  let byKey: Map<string, Target | undefined> | undefined;
  const crossTalk = (): CrossTalkCures => {
    cures ??= new CrossTalkCures(installation, people, unlink);
    return cures;
  };
  function targetNamed(key: string | undefined): Target | undefined {
    if (!byKey) {
      const flagged = new Set(findings.map(({ sessionKey }) => sessionKey));
      byKey = new Map();
      // A key that two agents have, such as `global`, does not say which session is meant.
      for (const session of installation.sessions)
        if (flagged.has(session.key)) byKey.set(session.key, byKey.has(session.key) ? undefined : targetFor(session));
    }
    return key === undefined ? undefined : byKey.get(key);
  }
  return findings.map((finding) => {
    const cure = CURES[finding.code]?.({
      finding,
      installation,
      crossTalk,
      target: () => targetNamed(finding.sessionKey),
    });
    return cure || finding.cure ? { ...finding, cure } : finding;
  });
}

/** The operator's own word that someone does not belong in a link, which needs no finding of the doctor's. */
function wrongLinkFindings(installation: Installation, people: People, unlink: readonly string[]): Finding[] {
  const cures = new CrossTalkCures(installation, people, unlink);
  return cures.leaving.map(({ name, written, setting }) => ({
    code: 'wrong-link',
    severity: 'warning',
    message: t`identityLinks.${name} lists ${written}, who is someone else.`,
    fix: t`Remove ${written} from identityLinks.${name}, and reset the sessions that it led to.`,
    subject: `${name}=${written}`,
    cure: cures.parting({}, name),
    ...installation.config.locate(setting),
  }));
}

/** What `fix` works from: the findings with their cures, once `unlink` has been said. */
export function findingsToCure(
  installation: Installation,
  examined: People & { findings: readonly Finding[] },
  unlink: readonly string[],
): Finding[] {
  const titles = new Titles(installation.sessions, examined.sessionSenders);
  return [
    ...wrongLinkFindings(installation, examined, unlink),
    ...withCures(examined.findings, installation, examined, unlink),
  ].map((finding) => titles.named(finding));
}
