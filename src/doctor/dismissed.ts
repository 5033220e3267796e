import { type Finding, faultOf, sessionsOf } from '../model/finding.ts';
import { readAccepted } from '../storage/acknowledged.ts';
import type { Installation } from '../storage/installation.ts';

/** Ids, addresses and settings: what a message names, in whichever language it is. */
const NAMED = /[a-z][\w-]*(?:[:.][\w+@-]+)+/gi;

const LINE_NUMBER = /(?<=\.json5?):\d+/g;

/** Differs once the fault is worse, has come again, or involves someone or something else. Its age does not count. */
export function stateOfFinding(finding: Finding): string {
  const { severity, entryId, at, extent, message } = finding;
  const named = [...new Set(message.replace(LINE_NUMBER, '').match(NAMED))].sort();
  return JSON.stringify([severity, sessionsOf(finding).toSorted(), entryId, at, extent, named]);
}

/** What the operator has dismissed is a note, with no cure, for as long as it stays the same. */
export function withDismissals(findings: Finding[], installation: Installation): Finding[] {
  const accepted = findings.length > 0 ? readAccepted(installation).findings : {};
  if (Object.keys(accepted).length === 0) return findings;
  return findings.map((finding) =>
    accepted[faultOf(finding)] === stateOfFinding(finding)
      ? { ...finding, severity: 'info', dismissed: true, cure: undefined }
      : finding,
  );
}
