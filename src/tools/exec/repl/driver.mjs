// The driver of `bun_repl`, on Bun or on Node.js 18 and later; interpreter.hpp has the protocol.
import { Buffer } from "node:buffer";
import { readlinkSync, statSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { Socket } from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { runInThisContext } from "node:vm";

/** @typedef {{cell: number, code: string, timeout_ms: number}} Request */
/** @typedef {{value?: string, error?: string, timed_out?: boolean}} Reply */
/**
 * Runs a cell; only what it does before its first `await` can be timed out. The value is boxed, as it may be a promise.
 * @typedef {(code: string, name: string, timeout: number) => Promise<{value: unknown} | undefined>} Evaluator
 */

const MOST_CHARACTERS = 1_000_000;
const TIMED_OUT = "ERR_SCRIPT_EXECUTION_TIMEOUT";
/** @type {any} */
const bun = Reflect.get(globalThis, "Bun");

/** Waits where the pipe is full. @param {number} fd @param {Uint8Array} bytes */
function writeAll(fd, bytes) {
  for (let sent = 0; sent < bytes.length; ) {
    try {
      sent += writeSync(fd, bytes, sent);
    } catch (error) {
      if (Object(error).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/**
 * Bun queues what a full pipe does not take, and has no way to wait for that. A reply must follow all output.
 * @param {NodeJS.WriteStream & {fd: number}} stream
 */
function writeAtOnce(stream) {
  /** @param {string | Uint8Array} chunk @param {any[]} rest an encoding and a callback, both optional */
  stream.write = (chunk, ...rest) => {
    const encoding = rest.find(Buffer.isEncoding);
    const done = rest.find((argument) => typeof argument === "function");
    writeAll(stream.fd, typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk);
    if (done) process.nextTick(done);
    return true;
  };
}

/** Bun's own modules use this global, and a cell's declaration would replace it. @param {string} name */
function reserve(name) {
  const value = Reflect.get(globalThis, name);
  Object.defineProperty(globalThis, name, {
    get: () => value,
    set(given) {
      if (given !== value) throw new TypeError(`Bun needs the name \`${name}\` for itself: choose another.`);
    },
  });
}

/** @returns {Evaluator} */
function bunEvaluator() {
  ["process", "Buffer"].forEach(reserve);
  [process.stdout, process.stderr].forEach(writeAtOnce);
  const options = { loader: "ts", target: "bun", deadCodeElimination: false, trimUnusedImports: false };
  const forRepl = new bun.Transpiler({ ...options, replMode: true });
  const plain = new bun.Transpiler(options);

  /**
   * Bun's REPL mode loses the `a` of `import a, * as b`. Where these words are only text, its output still has them.
   * @param {string} code
   */
  function transpile(code) {
    const script = forRepl.transformSync(code);
    const split = code.replace(/^(import +[\w$]+), *(\* *as +[\w$]+ +)(from *(["']).*?\4)/gm, (whole, a, b, from) =>
      script.includes(`${a},`) ? whole : `${a} ${from}; import ${b}${from}`,
    );
    return split === code ? script : forRepl.transformSync(split);
  }

  /**
   * It also keeps most kinds of `export`. A bracket before the word does no harm where that is only text.
   * @param {string} code
   */
  function withoutExports(code) {
    for (const { index } of [...code.matchAll(/^export\b/gm)].reverse()) {
      const [before, rest] = [code.slice(0, index), code.slice(index)];
      try {
        plain.transformSync(`${before})${rest}`);
      } catch {
        const [replacement, length] = exportAsPlain(rest) ?? ["", 0];
        code = before + replacement + rest.slice(length);
      }
    }
    return code;
  }

  /** Bun gives even a declaration a value, which may be a whole module. @param {string} code */
  function endsInDeclaration(code) {
    try {
      const statements = plain.transformSync(code).match(/^[^\s)\]}].*/gm) ?? [];
      return /^(?:const|let|var|class|export|import(?![(.]))(?![\w$])/.test(statements.at(-1) ?? "");
    } catch {
      return false; // such as a bare object
    }
  }

  return async (code, name, timeout) => {
    code = withoutExports(code);
    // Beside an import, `require` is taken from `import.meta`, which a script lacks. The global one serves.
    const script = transpile(code).replace(/^var \{require\}=import\.meta;/, "");
    const box = await runInThisContext(script, {
      filename: name,
      timeout,
      displayErrors: false,
      importModuleDynamically: (specifier, _, attributes) =>
        /** @type {any} */ (import(specifier, attributes?.type ? { with: { type: attributes.type } } : undefined)),
    });
    return endsInDeclaration(code) ? undefined : box;
  };
}

const STATIC_IMPORT =
  /^import\s*(?:((?:[^'"{;]|\{[^}]*\})*?)\bfrom\s*)?("[^"]*"|'[^']*')(?:\s*(?:with|assert)\s*(\{[^}]*\}))?/;

/**
 * A call that does what the `import` at the start of `text` does, and the length of what it replaces.
 * @param {string} text
 * @returns {[string, number] | undefined}
 */
function importAsCall(text) {
  if (/^import\s*\(/.test(text)) return ["$import", "import".length];
  const match = STATIC_IMPORT.exec(text);
  if (!match) return undefined;
  const [whole, clause = "", specifier, attributes] = match;
  const call = `await $import(${specifier}${attributes ? `, {with: ${attributes}, assert: ${attributes}}` : ""})`;
  const bare = clause.replace(/\/\/.*|\/\*[^]*?\*\//g, " ");
  const bindings = [
    /^\s*([^\s,{*]+)/.exec(bare)?.[1].replace(/.+/, (name) => `{default: ${name}}`),
    /\*\s*as\s+(\S+)/.exec(bare)?.[1],
    /\{[^}]*\}/.exec(bare)?.[0].replace(/(?<=[^\s,{])\s+as\s+/g, ": "),
  ].flatMap((binding) => (binding ? [`${binding.replace(/\s+/g, " ")} = ${call}`] : []));
  const statement = bindings.length ? `const ${bindings.join(", ")};` : `;void ${call};`;
  return [statement + whole.replace(/[^\n]/g, ""), whole.length];
}

/**
 * The same for an `export`, which means nothing in a cell: what it declares or computes stays.
 * @param {string} text
 * @returns {[string, number] | undefined}
 */
function exportAsPlain(text) {
  const declaration = /^export\s+(?:default\s+)?(?=(?:const|let|var)\b|(?:class|(?:async\s+)?function)[\s*]+[^\s*({])/;
  const list = /^export\s*\{[^}]*\}(?!\s*from\b)/;
  const dropped = (declaration.exec(text) ?? list.exec(text))?.[0];
  if (dropped) return [`;${dropped.replace(/[^\n]/g, "")}`, dropped.length];
  const value = /^export\s+default\b/.exec(text)?.[0];
  return value ? [";0,", value.length] : undefined;
}

/**
 * Rewrites imports and exports, which V8's REPL mode lacks. To tell the keywords from the same words in a string or a
 * comment, each is spelt `export`: the parser then objects to just the real ones, one after the other.
 * @param {string} code
 * @param {(code: string) => number | undefined} firstSyntaxError gives an offset
 */
function asScript(code, firstSyntaxError) {
  for (;;) {
    const probe = code.replace(/(?<![\p{ID_Continue}$#])import(?![\p{ID_Continue}$])/gu, "export");
    const at = probe.includes("export") ? firstSyntaxError(probe) : undefined;
    const change = at === undefined ? undefined : (importAsCall(code.slice(at)) ?? exportAsPlain(code.slice(at)));
    if (at === undefined || !change) return code;
    code = code.slice(0, at) + change[0] + code.slice(at + change[1]);
  }
}

/** @returns {Promise<Evaluator>} */
async function nodeEvaluator() {
  const session = new (await import("node:inspector")).Session();
  session.connect();

  // A session in the same thread answers before `post` returns, unless it has to await.
  /** @param {string} code */
  function firstSyntaxError(code) {
    /** @type {import("node:inspector").Runtime.ExceptionDetails | undefined} */
    let details;
    const expression = `throw 0; async () => {\n${code}\n}`; // parsed, and never run
    session.post("Runtime.evaluate", { expression, objectGroup: "cell" }, (_, result) => {
      details = result?.exceptionDetails;
    });
    if (!details?.lineNumber) return undefined;
    const linesBefore = code.split(/(?<=\n|\r(?!\n)|[\u2028\u2029])/).slice(0, details.lineNumber - 1);
    return linesBefore.join("").length + details.columnNumber;
  }

  /** The value that the inspector describes. @param {import("node:inspector").Runtime.RemoteObject} remote */
  function fetch({ objectId, value, unserializableValue }) {
    /** @type {{value: unknown}} */
    const box = { value };
    if (unserializableValue) box.value = runInThisContext(unserializableValue);
    if (!objectId) return box;
    Reflect.set(globalThis, Symbol.for("adze"), box);
    const functionDeclaration = "function (value) { globalThis[Symbol.for('adze')].value = value; }";
    session.post("Runtime.callFunctionOn", { objectId, functionDeclaration, arguments: [{ objectId }] });
    Reflect.deleteProperty(globalThis, Symbol.for("adze"));
    return box;
  }

  /** @param {string} name @param {ImportCallOptions} [options] */
  const $import = (name, options) => import(name, options);
  Object.defineProperty(globalThis, "$import", { value: $import });

  return (code, name, timeout) =>
    new Promise((resolve, reject) => {
      session.post("Runtime.releaseObjectGroup", { objectGroup: "cell" });
      if (/^\s*\{[^]*\}\s*$/.test(code) && firstSyntaxError(`(${code})`) === undefined) code = `(${code})`;
      const expression = `${asScript(code, firstSyntaxError)}\n//# sourceURL=${name}`;
      const options = { expression, replMode: true, awaitPromise: true, objectGroup: "cell", timeout };
      session.post("Runtime.evaluate", options, (error, given) => {
        const answer = /** @type {import("node:inspector").Runtime.EvaluateReturnType} */ (given);
        if (error) reject(/terminated/.test(error.message) ? { code: TIMED_OUT } : error);
        else if (answer.exceptionDetails) reject(fetch(answer.exceptionDetails.exception ?? answer.result).value);
        else resolve(fetch(answer.result));
      });
    });
}

/** @param {string} text */
function shortened(text) {
  const extra = text.length - MOST_CHARACTERS;
  const half = MOST_CHARACTERS / 2;
  const kept = extra > 0 ? `${text.slice(0, half)}\n[${extra} characters dropped]\n${text.slice(-half)}` : text;
  return Buffer.from(kept).toString(); // no half of a surrogate pair survives this
}

/** What was thrown, without the frames of this driver. @param {unknown} thrown */
function describe(thrown) {
  try {
    // Bun's own form shows the place of a syntax error.
    const syntax = bun && /^(BuildMessage|AggregateError)$/.test(Object(thrown).name);
    const text = syntax ? bun.inspect(thrown) : inspect(thrown);
    const frames =
      /\n\s+at .*(\[eval\d*\]|node:inspector|node:internal|runInThisContext|new Promise|\(native:)[^\n{]*/g;
    return shortened((syntax || thrown instanceof Error ? "" : "Uncaught ") + text.replace(frames, "").trimEnd());
  } catch {
    return "Uncaught: a value that cannot be shown";
  }
}

/** @param {number} fd */
function linesOf(fd) {
  // These two poll. A stream of node:fs would keep a thread in `read`, and the code's own I/O may need that thread.
  const input = bun ? Readable.fromWeb(bun.file(fd).stream()) : new Socket({ fd, readable: true, writable: false });
  return createInterface({ input });
}

/** @param {Reply} reply */
async function send(reply) {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((flushed) => stream.write("", flushed));
  }
  writeAll(4, Buffer.from(JSON.stringify(reply) + "\n"));
}

const workspace = process.cwd();

function leaveDeletedFolder() {
  try {
    // `process.cwd()` remembers its answer.
    if (!readlinkSync("/proc/self/cwd").endsWith(" (deleted)")) return;
    process.chdir(workspace);
    writeAll(2, Buffer.from("[The current folder was deleted, so this runs in the workspace.]\n"));
  } catch {
    // The code's own errors will tell.
  }
}

const requireHere = createRequire(`${workspace}/[cell]`);

/** The files of all modules that are loaded. Node.js tells those of ES modules to a debugger alone. */
async function loadedFiles() {
  const files = Object.keys(requireHere.cache);
  if (bun) return files;
  const session = new (await import("node:inspector")).Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url } }) => {
    if (url.startsWith("file:")) files.push(fileURLToPath(url));
  });
  session.post("Debugger.enable");
  session.disconnect();
  return files;
}

/** @param {string} file */
function stampOf(file) {
  const status = statSync(file, { throwIfNoEntry: false });
  return `${status?.mtimeMs} ${status?.size} ${status?.ino}`;
}

/** The workspace's modules, each with the stamp that its file had. @type {Map<string, string>} */
const imported = new Map();

/** A module stays as it was imported, so a cell would run old code after an edit, without a word. @param {string} code */
async function reportChangedModules(code) {
  const stale = [...imported].filter(([file, stamp]) => stampOf(file) !== stamp).map(([file]) => file);
  const fresh = /\b(import|require)\b/.test(code) ? await loadedFiles() : [];
  for (const file of [...stale, ...fresh]) {
    if (file.startsWith(`${workspace}/`) && !file.includes("/node_modules/")) imported.set(file, stampOf(file));
  }
  if (stale.length === 0) return;
  const names = stale.map((file) => file.slice(workspace.length + 1)).join(", ");
  writeAll(2, Buffer.from(`[${names} changed on disk after the import. The old code still runs: use the action reset.]\n`));
}

const evaluate = bun ? bunEvaluator() : await nodeEvaluator();
let interruptedCell = 0;
let onInterrupt = () => {};

/** @param {Request} request @returns {Promise<Reply>} */
async function answer({ cell, code, timeout_ms }) {
  /** Code that awaits cannot be stopped, only left to itself. @type {Promise<Reply>} */
  const interrupted = new Promise((resolve) => {
    onInterrupt = () => void (interruptedCell === cell && resolve({}));
  });
  if (interruptedCell === cell) return {};
  const run = async () => {
    await null; // keeps the reader of requests out of tracebacks
    leaveDeletedFolder();
    try {
      const { value } = (await evaluate(code, `cell-${cell}`, Math.min(Math.max(timeout_ms, 1), 2 ** 31 - 1))) ?? {};
      return value === undefined ? {} : { value: shortened(inspect(value, { depth: 4, maxStringLength: null })) };
    } catch (thrown) {
      return Object(thrown).code === TIMED_OUT ? { timed_out: true } : { error: describe(thrown) };
    } finally {
      await reportChangedModules(code).catch(() => {}); // the cell's own result matters more
    }
  };
  return Promise.race([run(), interrupted]);
}

Reflect.set(globalThis, "require", requireHere);
process.execArgv = []; // or a forked child would run this driver
process.on("uncaughtException", (thrown) => console.error(describe(thrown)));
process.on("unhandledRejection", (thrown) => console.error(describe(thrown)));

linesOf(5).on("line", (line) => {
  interruptedCell = Number(line);
  onInterrupt();
});
linesOf(3)
  .on("line", async (line) => {
    try {
      await send(await answer(JSON.parse(line)));
    } catch {
      writeSync(2, "The code replaced a global that the REPL needs.\n");
      process.exit(1);
    }
  })
  .on("close", () => process.exit());
await send({});
