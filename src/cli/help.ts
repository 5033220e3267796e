import { Help, type HelpConfiguration } from 'commander';
import { wrap } from '../view/layout.ts';
import { line, plainText } from '../view/line.ts';
import type { CommandSpec } from './command.ts';

/** The help lists commands by what people want to do. */
const PURPOSES: readonly [heading: string, commands: string[]][] = [
  ['Look around:', ['demo', 'status', 'session list', 'session history', 'search', 'usage', 'session export']],
  ['Find out why someone got no answer:', ['trace', 'session show', 'doctor', 'fix', 'watch', 'queue', 'logs']],
  ['See what the model knows, and preview pruning:', ['context', 'prune', 'memory']],
  ['Untangle mixed-up chats:', ['route']],
  [
    'Send, reset and compact:',
    ['send', 'new', 'reset', 'compact', 'abort', 'end', 'rewind', 'undo', 'spawn'].map((name) => `session ${name}`),
  ],
  ['Run the built-in engine:', ['init', 'inbound', 'outbox', 'permission', 'session fork']],
  ['Set up:', ['pair', 'completion']],
];

/** Commander lists one level at a time, and the purposes cut across the levels. */
function commandList(shown: readonly CommandSpec[], helper: Help): string {
  const nameOf = ({ usage }: CommandSpec): string => usage.replace(/ [<[].*/, '');
  const width = Math.max(...shown.map((spec) => nameOf(spec).length));
  return PURPOSES.flatMap(([heading, names]) => {
    const specs = names.flatMap((name) => shown.filter((spec) => nameOf(spec) === name));
    return helper.formatItemList(
      heading,
      specs.map((spec) => helper.formatItem(nameOf(spec), width, spec.summary, helper)),
      helper,
    );
  }).join('\n');
}

/** Commander's own words. */
const TITLES: Record<string, string> = {
  'Usage:': 'Usage:',
  'Arguments:': 'Arguments:',
  'Options:': 'Options:',
  'Global Options:': 'Options for every command:',
};

export function helpFor(commands: readonly CommandSpec[]): HelpConfiguration {
  return {
    showGlobalOptions: true,
    styleTitle: (title) => TITLES[title] ?? title,
    boxWrap: (text, width) => wrap(line(text), width).map((one) => plainText(one).trimEnd()).join('\n'),
    optionDescription({ description, argChoices, defaultValue, required }) {
      const choices = argChoices && `one of ${argChoices.join(', ')}`;
      const notes = [choices, required && defaultValue !== undefined && `by default ${defaultValue}`].filter(Boolean);
      return notes.length > 0 ? `${description} (${notes.join('; ')})` : description;
    },
    formatHelp(command, helper) {
      if (command.commands.length === 0) return Help.prototype.formatHelp.call(helper, command, helper);
      const bare = Object.assign(Object.create(helper), { visibleCommands: () => [] });
      const [usage, about, ...rest] = Help.prototype.formatHelp.call(bare, command, bare).split('\n\n');
      const shown = command.parent ? commands.filter((spec) => spec.usage.startsWith('session ')) : commands;
      return [usage, about, commandList(shown, helper).trimEnd(), ...rest].join('\n\n');
    },
  };
}
