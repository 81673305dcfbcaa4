// Finds tf-lint-lsp and starts it. Everything else is the server's.

const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const PROGRAM = process.platform === "win32" ? "tf-lint-lsp.exe" : "tf-lint-lsp";
const SCHEMES = ["file", "untitled", "vscode-notebook-cell"];

let client;
let lastRestart = Promise.resolve();

async function activate(context) {
  const log = vscode.window.createOutputChannel("tf-lint", { log: true });
  const environments = await pythonEnvironments(log);
  // One at a time, or two changes in a row would leave two servers.
  const restart = () => (lastRestart = lastRestart.then(stop).then(() => start(environments, log)));
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("tf-lint.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("tf-lint.path") && restart()),
  );
  if (environments) {
    context.subscriptions.push(environments.onDidChangeActiveEnvironmentPath(restart));
  }
  await restart();
}

/** Those of the Python extension, if it is there. */
async function pythonEnvironments(log) {
  try {
    return (await vscode.extensions.getExtension("ms-python.python")?.activate())?.environments;
  } catch (error) {
    log.warn(`The Python extension did not start: ${error}`);
  }
}

async function start(environments, log) {
  const chosen = vscode.workspace.getConfiguration("tf-lint").get("path");
  const command = chosen || findProgram(environments?.getActiveEnvironmentPath()?.path);
  if (!command || !fs.existsSync(command)) {
    vscode.window.showErrorMessage(
      chosen
        ? `The setting tf-lint.path names ${chosen}, which does not exist.`
        : `${PROGRAM} is not in the selected Python environment, nor on the PATH. ` +
            'In a clone of tf-lint, run pip install ".[lsp]", or set tf-lint.path.',
    );
    return;
  }
  log.info(`Starting ${command}`);
  const documentSelector = SCHEMES.map((scheme) => ({ scheme, language: "python" }));
  client = new LanguageClient("tf-lint", "tf-lint", { command }, { documentSelector, outputChannel: log });
  await client.start().catch(() => {}); // the client tells the user itself
}

/** `python` is an interpreter, or the folder of its environment. */
function findProgram(python) {
  const roots = python ? [path.dirname(python), python] : [];
  const folders = roots.flatMap((root) => ["", "bin", "Scripts"].map((name) => path.join(root, name)));
  return [...folders, ...(process.env.PATH ?? "").split(path.delimiter)]
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, PROGRAM))
    .find((program) => fs.existsSync(program));
}

async function stop() {
  const old = client;
  client = undefined;
  await old?.dispose().catch(() => {}); // one that never started refuses to stop
}

module.exports = { activate, deactivate: stop };
