/** The items of a JSON array, which is the query's next parameter. */
export const LISTED = 'SELECT value FROM json_each(?)';

/**
 * What follows FROM, for the rows whose `column` is among `values`: a query that selects each `value` once.
 * Without these hints, SQLite reads the whole table if that was small when OpenClaw last gathered its statistics.
 */
export const lookUp = (table: string, column: string, values: string = LISTED): string =>
  `(${values}) AS wanted CROSS JOIN ${table} ON unlikely(${table}.${column} = wanted.value)`;
