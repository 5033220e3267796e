import { answerQuestion } from '../../../control/engine/asides.ts';
import { BadInput } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { rule } from '../../../view/layout.ts';
import { line, strong } from '../../../view/line.ts';
import { questionLines } from '../../../view/queue.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

async function list(app: App): Promise<Report> {
  const { sessions } = await app.activity();
  const questions = sessions.flatMap(({ key, question }) => (question ? { ...question, sessionKey: key } : []));
  return {
    json: { questions },
    lines: (width) =>
      questions.length === 0
        ? [line(t`No turn is waiting for permission.`)]
        : questions.flatMap((one) => [rule(width, [strong(one.sessionKey)]), ...questionLines(one, Date.now())]),
  };
}

export async function run(app: App, { allow, deny }: { allow?: string; deny?: string }): Promise<Report> {
  const [id, allowed] = [allow ?? deny, allow !== undefined];
  if (id === undefined) return list(app);
  if (allowed && deny !== undefined)
    throw new BadInput('bad-usage', t`One answer at a time.`, t`Give --allow or --deny.`);
  const sessionKey = await answerQuestion(
    await app.installation(),
    await (await app.controller()).refresh(),
    id,
    allowed,
  );
  return {
    json: { id, sessionKey, allowed },
    lines: () => [line(allowed ? t`${sessionKey} may send it.` : t`${sessionKey} may not send it.`)],
  };
}
