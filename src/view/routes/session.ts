import type { Config } from '../../config/config.ts';
import { senderList } from '../../inspect/routes/senders.ts';
import type { SessionRoutes } from '../../inspect/routes/session-routes.ts';
import { groupedBy } from '../../model/collections.ts';
import { t } from '../../model/language.ts';
import { plainId } from '../../rules/identity-links.ts';
import { deliveryText } from '../describe.ts';
import { counted } from '../format.ts';
import { hanging, wrap } from '../layout.ts';
import { faint, joined, type Line, line, span, widthOf } from '../line.ts';
import { diagramOf, fanOf, type Outlet } from './diagram.ts';

function verdictOf(routes: SessionRoutes): [Line, string] {
  const { sharing, senders, formerSenders, link, turns, untracedTurns, kind, hasOlder } = routes;
  const since = formerSenders.length > 0 ? t` since the reset` : '';
  const doubted = link?.verdict === 'suspect' && t`but the link "${link.name}" joins ${senderList(link.senders)}`;
  const exposed = turns.filter(({ exposure }) => exposure).length;
  const replies = `${hasOlder || untracedTurns > 0 ? t`at least ` : ''}${counted(exposed, 'reply', 'replies')}`;
  const [warning, unsure, sound] = [line(span('! ', 'warn')), line(span('? ', 'warn')), line(span('✓ ', 'good'))];
  const why = link?.verdict === 'acknowledged' ? t`you acknowledged the link` : t`their names agree`;
  switch (sharing) {
    case 'shared': {
      const doubt = link?.verdict === 'suspect' ? t`, and their names differ` : '';
      return [warning, t`Shared by ${senders.length} senders${doubt}: ${replies} exposed.`];
    }
    case 'unverified': {
      const doubt = link?.verdict === 'alike' ? t`the names only look alike` : t`a name is missing`;
      return [unsure, t`${senders.length} linked ids. Cannot tell if they are one person: ${doubt}.`];
    }
    case 'cannot-tell':
      return [unsure, t`Cannot tell who shares it: no sender is recorded for ${counted(untracedTurns, 'turn')}.`];
    case 'linked':
      return [sound, t`One person with ${senders.length} ids: ${why}.`];
    case 'single':
      return doubted ? [warning, t`One sender${since || t` here`}, ${doubted}.`] : [sound, t`One sender${since}.`];
    case 'group':
      return [sound, t`A group: its members share the context by design.`];
    case 'nobody':
      if (doubted) return [warning, t`Nobody has written${since || t` here`}, ${doubted}.`];
      return [
        line('  '),
        t`Nobody on a channel has written here${since}${kind === 'main' ? '' : t`: its kind is ${kind}`}.`,
      ];
  }
}

function evidenceLine({ senders, untracedTurns, sharing }: SessionRoutes): Line {
  const sources = [...groupedBy(senders, ({ inferredFrom }) => inferredFrom)].map(([source, { length }]) => {
    const count = length === senders.length ? '' : `${length} `;
    return source ? t`${count}inferred from ${source}` : t`${count}recorded`;
  });
  const untraced = untracedTurns > 0 && sharing !== 'cannot-tell' && t`${counted(untracedTurns, 'turn')} unknown`;
  return joined([...sources, untraced]);
}

function deliveryLine({ delivery, senders }: SessionRoutes): Line {
  const recipient = senders.find(({ id }) => plainId(id) === plainId(delivery.to ?? ''))?.names.at(-1);
  return line(deliveryText(delivery), recipient && span(` ${recipient}`, 'person'));
}

/** The verdict, the diagram, the evidence and where a reply would go now. */
export function routesHeadLines(routes: SessionRoutes, config: Config, width: number, mostSenders: number): Line[] {
  const { senders, kind, sessionKey, link, sharing, advice } = routes;
  const blamed = link?.strangers[0]?.setting ?? (sharing === 'shared' ? advice?.setting : undefined);
  const [mark, verdict] = verdictOf(routes);
  const room = (): Outlet => ({ rule: kind === 'group' ? t`the room` : kind, sessionKey });
  const fans = kind === 'main' || senders.length === 0 ? diagramOf(senders, config, blamed) : [fanOf(senders, room)];
  const diagram = fans.slice(0, Math.ceil(mostSenders / 2)).flatMap((fan) => fan(width, mostSenders));
  const evidence = evidenceLine(routes);
  const facts = [
    evidence.length > 0 && line(faint(t`senders `), evidence),
    line(faint(t`replies now go `), deliveryLine(routes)),
  ];
  const together = joined(facts, span('   '));
  const factLines = widthOf(together) <= width ? [together] : facts.flatMap((fact) => (fact ? wrap(fact, width) : []));
  const former =
    routes.formerSenders.length > 0
      ? wrap(line(faint(t`before the reset `), senderList(routes.formerSenders)), width)
      : [];
  return [...hanging(mark, [line(verdict)], width), ...diagram, ...former, ...factLines];
}

export function adviceLines({ advice }: SessionRoutes, width: number): Line[] {
  if (!advice) return [];
  const { premise, sessions, stillShared, snippet, cause, fix, afterwards } = advice;
  const lines = premise
    ? [
        line(t`If ${premise}: ${counted(sessions, 'session')}, ${stillShared || t`none`} shared.`),
        // On one line, as the pane has few rows to spare.
        line(span(snippet?.replace(/,?\n *\}/g, ' }').replace(/\n */g, ' ') ?? '', 'code')),
        line(faint(afterwards)),
      ]
    : [line(t`Why: ${cause}.`), line(fix)];
  return lines.flatMap((one) => wrap(one, width));
}
