import { needsDoctor, parseWhere, selectSessions } from '../../inspect/sessions/selector.ts';
import type { Session } from '../../model/session.ts';
import type { App } from '../app.ts';

/** Transcripts are read only for a term that the rows cannot settle. */
export async function sessionsWhere(app: App, where: string): Promise<readonly Session[]> {
  const selector = parseWhere(where);
  const [installation, now] = [await app.installation(), app.now()];
  if (!needsDoctor(selector)) return selectSessions(installation, selector, now);
  const { examineOnce } = await import('../../doctor/doctor.ts');
  const examined = await examineOnce(installation, now, undefined, { onProgress: app.output.progress('examining') });
  return selectSessions(installation, selector, now, examined);
}
