import { Box } from 'ink';
import { type ReactElement, useMemo, useState } from 'react';
import type { ContextRow } from '../../inspect/context/rows.ts';
import { knobStates } from '../../inspect/context/what-if.ts';
import { t } from '../../model/language.ts';
import { inMib } from '../../model/limits.ts';
import { breakdownLines, budgetLines } from '../../view/context/breakdown.ts';
import { conversationLines, fixedPromptLines, isWorthReading } from '../../view/context/conversation.ts';
import { knobLine } from '../../view/context/policy.ts';
import { isNotable, protectedRule, rowLine } from '../../view/context/rows.ts';
import { mechanicsLines, summaryLines } from '../../view/context/summary.ts';
import { rule } from '../../view/layout.ts';
import type { Line } from '../../view/line.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollList, ScrollText } from '../components/scroll-list.tsx';
import { useScrollList } from '../components/use-scroll-list.ts';
import { useInstallation } from '../hooks/use-stores.ts';
import { useActions, useBack } from '../keys/use-actions.ts';
import { usePane, useSelection, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';
import { CONTEXT_ACTIONS, FIXED_PROMPT, SECTION_TITLES, type Section } from './actions.ts';
import { ReplaySection } from './replay-section.tsx';
import { MOST_CHARS_UNFOCUSED, usePreview } from './use-preview.ts';
import { useWhatIf } from './use-what-if.ts';

const LEAST_SECTION_ROWS = 3;

/** Whether pruning would run and what it would change, above one section of detail. */
function ContextPane(): ReactElement {
  const [shell, installation, { session, pickedTurn }, { width }] = [
    useShell(),
    useInstallation(),
    useSelection(),
    usePane(),
  ];
  const [section, setSection] = useState<Section>('conversation');
  const whatIf = useWhatIf();
  const loaded = usePreview(whatIf);
  const preview = loaded.value;
  const summary = useMemo(
    () =>
      preview && [
        ...summaryLines(preview, width),
        ...(section === 'conversation' || section.startsWith('replay')
          ? []
          : [...mechanicsLines(preview, width), ...budgetLines(preview, width)]),
        rule(width),
      ],
    [preview, section, width],
  );
  const breakdown = useMemo(
    () => preview && section === 'breakdown' && breakdownLines(preview, width),
    [preview, section, width],
  );

  const showsMessages = section === 'conversation' || section === 'results';
  const rows = useMemo(() => {
    if (!preview || preview.foreign) return [];
    return section === 'results'
      ? preview.rows.filter(isNotable)
      : ([FIXED_PROMPT, ...preview.rows.filter(isWorthReading)] as const);
  }, [preview, section]);
  const drawn = useMemo(
    () => ({ of: [preview, width], lines: new WeakMap<ContextRow, Line[]>() }),
    [preview, width],
  ).lines;
  function linesOf(row: ContextRow | typeof FIXED_PROMPT, room: number, index: number): Line[] {
    if (row === FIXED_PROMPT) return preview ? fixedPromptLines(preview, room) : [];
    if (section === 'results') {
      const isFirstProtected = row.isProtected && !(rows[index - 1] as ContextRow | undefined)?.isProtected;
      return [...(isFirstProtected ? [protectedRule(whatIf.policy.keepLastAssistants, room)] : []), rowLine(row, room)];
    }
    if (!drawn.has(row)) drawn.set(row, conversationLines(row, room, session?.key));
    return drawn.get(row) ?? [];
  }
  const messages = useScrollList<ContextRow | typeof FIXED_PROMPT>({
    items: rows,
    style: section === 'results' ? 'row' : 'bar',
    of: session?.key,
    // A stand-in for a missing result has no entry.
    keyOf: (row) => (row === FIXED_PROMPT ? row : (row.entry?.id ?? row.sent?.toolCallId)),
    lines: linesOf,
  });
  const knobs = useScrollList({
    items: section === 'policy' ? knobStates(installation, whatIf.policy) : [],
    style: 'row',
    of: section,
    keyOf: ({ knob }) => knob,
    lines: (knob, room) => [knobLine(knob, room)],
  });

  const toggle = (wanted: Section): void => setSection(wanted === section ? 'conversation' : wanted);
  useActions(CONTEXT_ACTIONS, {
    shell,
    whatIf,
    preview,
    session,
    message: showsMessages ? messages.selected : undefined,
    knob: knobs.selected,
    toggle,
  });
  useBack(
    section === 'conversation' ? pickedTurn && (() => shell.pickTurn(undefined)) : () => setSection('conversation'),
  );

  function instead(): ReactElement {
    if (!session) return <Paragraph text={t`No session is selected.`} tone="faint" />;
    if (!loaded.isTooLarge) return <Pending {...loaded} />;
    return <Paragraph text={t`This context is over ${inMib(MOST_CHARS_UNFOCUSED)}. Press 3 to see it.`} tone="faint" />;
  }
  return (
    <Panel session={session} subtitle={[whatIf.clock && t`clock ${whatIf.clock}`, SECTION_TITLES[section]]}>
      {summary ? <Lines lines={summary} flexShrink={1} /> : instead()}
      <Box
        display={summary ? 'flex' : 'none'}
        flexDirection="column"
        flexGrow={1}
        flexBasis={LEAST_SECTION_ROWS}
        flexShrink={0}
      >
        {showsMessages && rows.length === 0 && !preview?.foreign && (
          <Paragraph text={t`No tool result is in the context.`} tone="faint" />
        )}
        {showsMessages && <ScrollList list={messages} />}
        {section === 'policy' && <ScrollList list={knobs} />}
        {breakdown && <ScrollText lines={breakdown} />}
        {section.startsWith('replay') && (
          <ReplaySection only={section === 'replay' ? session : undefined} whatIf={whatIf} />
        )}
      </Box>
    </Panel>
  );
}

export const CONTEXT_PANE: PaneDefinition = {
  id: 'context',
  key: '3',
  title: t`Context`,
  purpose: t`what the model sees, and pruning`,
  actions: CONTEXT_ACTIONS,
  component: ContextPane,
  needsFiles: true,
};
