import { readFixedPromptUse } from '../../../inspect/context/fixed-prompt.ts';
import { type Preview, previewOf, requestBodyOf } from '../../../inspect/context/preview.ts';
import { sharesBy } from '../../../inspect/context/rows.ts';
import { findTurn, readContext, readReported } from '../../../inspect/context/source.ts';
import { ownPolicyChanges, supposing } from '../../../inspect/context/what-if.ts';
import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import { BadInput } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { redactedJson } from '../../../model/secrets.ts';
import { policyOf } from '../../../rules/pruning/policy.ts';
import { chosenAgent } from '../../../storage/installation.ts';
import { breakdownLines, budgetLines } from '../../../view/context/breakdown.ts';
import { isNotable, rowLines } from '../../../view/context/rows.ts';
import { fixedPromptPage } from '../../../view/context/standing.ts';
import { mechanicsLines, summaryLines } from '../../../view/context/summary.ts';
import { type Line, textLines } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  pruning?: 'on' | 'off';
  message?: string;
  window?: number;
  turn?: string;
  request?: boolean;
  replay?: boolean;
  recommend?: boolean;
  apply?: boolean;
  system?: boolean;
}

const MODES = { on: 'cache-ttl', off: 'off' };

function previewJson({ request, rows, isWhatIf, standing, ...rest }: Preview): object {
  const { provider, id, window, windowSource, cache } = request.model;
  return {
    ...rest,
    whatIf: isWhatIf,
    model: { provider, id, window, windowSource, cacheRetention: cache.retention },
    systemSections: standing?.sections.map(({ name, text }) => ({ name, chars: text.length })),
    policy: request.policy,
    byRole: sharesBy(rows, ({ role }) => role),
    byTool: sharesBy(rows, ({ toolName }) => toolName),
    messages: rows.map(({ entry, role, toolName, action, step, reason, charsBefore, charsAfter, changes }) => {
      return { id: entry?.id, role, toolName, action, step, reason, charsBefore, charsAfter, changes };
    }),
  };
}

function previewLines(preview: Preview, width: number): Line[] {
  const rows = rowLines(preview.rows.filter(isNotable), preview.request.policy.keepLastAssistants, width);
  return [
    ...summaryLines(preview, width),
    ...mechanicsLines(preview, width),
    ...(rows.length > 0 ? [[], ...rows] : []),
    [],
    ...budgetLines(preview, width),
    ...breakdownLines(preview, width),
  ];
}

export async function run(app: App, name: string | undefined, options: Options): Promise<Report> {
  const installation = await app.installation();
  const { pruning, window } = options;
  const tuning = { mode: pruning && MODES[pruning] };
  const config = supposing(installation, tuning);
  const session = name === undefined ? undefined : await resolveSession(installation, name);
  const changes = options.apply && !options.recommend ? ownPolicyChanges(installation, tuning) : [];
  if (changes.length > 0 || (options.apply && pruning)) {
    const { reportWrite } = await import('../control/write.ts');
    const applied = await reportWrite(app, t`Change the config`, { action: 'configure', changes });
    return { ...applied, json: { policy: policyOf(config, installation.profile), applied: applied.json } };
  }
  if (options.replay || options.recommend || options.apply) {
    const { reportAdvice, reportReplay } = await import('./replay.ts');
    const sessions = session ? [session] : installation.sessions;
    const served = await (await app.controller()).servedModels(session?.agentId ?? chosenAgent(installation));
    if (options.replay) return reportReplay(app, sessions, { config, window, served });
    return reportAdvice(app, sessions, { config, window, served }, options.apply ?? false);
  }
  if (!session)
    throw new BadInput('bad-usage', t`Which session?`, t`Name one, such as "main", or add --recommend or --replay.`);

  const turn = options.turn === undefined ? undefined : await findTurn(installation, session, options.turn);
  const source = {
    ...(await readContext(installation, session, { turn })),
    reported: await readReported(installation, session),
    ...(await (await app.controller()).promptFacts(session)),
  };
  const now = (app.flags.at === undefined ? source.turn?.time : undefined) ?? app.now();
  const message = options.message ?? (options.request ? '(the next message)' : undefined);
  const preview = previewOf(installation, source, { config, now, message, window });
  if (options.system) {
    const job = { now, onProgress: app.output.progress(t`reading calls`) };
    const use = await readFixedPromptUse(installation, session, preview.fixedParts, job);
    return { json: { sessionKey: session.key, ...use }, lines: (width) => fixedPromptPage(preview, use, width) };
  }
  if (!options.request) {
    return {
      json: { sessionKey: session.key, ...previewJson(preview) },
      lines: (width) => previewLines(preview, width),
    };
  }
  const json = { fidelity: preview.fidelity, foreign: preview.foreign, ...requestBodyOf(preview) };
  return { json, lines: () => textLines(redactedJson(json, 2)) };
}
