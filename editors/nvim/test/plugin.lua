-- Uses the plugin as a user does, in an empty folder: `cargo test --test editors neovim`.
local plugin = vim.fn.fnamemodify(arg[0], ':p:h:h')

-- A copy, as a plugin manager makes: beside the original there may be an older build.
vim.fn.mkdir('repository/editors', 'p')
vim.fn.system({ 'cp', '-R', plugin, 'repository/editors/nvim' })
vim.opt.runtimepath:prepend(vim.fs.abspath('repository/editors/nvim'))
vim.o.swapfile = false

local messages = {}
vim.notify = function(message)
  table.insert(messages, message)
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), '\n')
end

local function expect(wanted, look)
  local deadline = os.time() + 120
  while not (look() or ''):find(wanted) do
    assert(
      os.time() < deadline,
      ('wanted %q in %s; %s'):format(wanted, look(), vim.inspect(messages))
    )
    vim.wait(20)
  end
end

--- What is drawn at the end of a line, which can lag behind what Neovim has received.
local function hint(line)
  return function()
    vim.cmd('redraw!')
    local place = { line - 1, 0 }
    local marks = vim.api.nvim_buf_get_extmarks(0, -1, place, { line - 1, -1 }, { details = true })
    for _, mark in ipairs(marks) do
      local pieces = mark[4].virt_text or {}
      for _, piece in ipairs(pieces) do
        if piece[2] == 'LspInlayHint' then
          return piece[1]
        end
      end
    end
  end
end

local function hover(line, column)
  vim.api.nvim_win_set_cursor(0, { line, column })
  vim.lsp.buf.hover()
  return function()
    local window = vim.b.lsp_floating_preview
    return window and vim.api.nvim_win_is_valid(window) and text(vim.api.nvim_win_get_buf(window))
  end
end

local function view(name)
  return function()
    local buffer = vim.fn.bufnr('kernel-lens://' .. name)
    return buffer > 0 and text(buffer)
  end
end

local function last_message()
  return messages[#messages]
end

local function open(name, content)
  vim.cmd('silent! fclose! | silent only')
  if content then
    vim.fn.writefile(vim.split(content, '\n'), name)
  end
  vim.cmd('silent edit ' .. name)
end

local function code_action(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title:find(title) ~= nil
    end,
  })
end

local function check(name, steps)
  io.write(name, '\n')
  steps()
end

local TILE = [[
#include "size.h"
__kernel void tile(__global float *data) {
    __local float tile[SIZE];
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[SIZE - 1 - get_local_id(0)];
}]]

check('setup() is enough, even after a file is open', function()
  vim.env.PATH = vim.fs.dirname(vim.env.KERNEL_LENS_BINARY) .. ':' .. vim.env.PATH
  vim.fn.writefile({ '#define SIZE 64' }, 'size.h')
  open('tile.cl', TILE)
  require('kernel-lens').setup()
  assert(vim.bo.filetype == 'opencl')
  expect('^VGPR %d+ .*LDS 256', hint(2))
end)

check('a restart finds the binary that a plugin manager has built', function()
  local built = vim.fs.abspath('repository/target/release/kernel-lens')
  vim.fn.mkdir(vim.fs.dirname(built), 'p')
  vim.uv.fs_symlink(vim.env.KERNEL_LENS_BINARY, built)
  vim.cmd('KernelLens restart')
  expect('^VGPR %d+ .*LDS 256', hint(2))
  assert(vim.lsp.get_clients({ bufnr = 0 })[1].config.cmd[1] == built)
  assert(#messages == 0, vim.inspect(messages))
end)

check('a kernel: target, hover, edit, ISA, report', function()
  vim.cmd('KernelLens target gfx90a')
  expect('^gfx90a$', require('kernel-lens').status)
  expect('gfx90a', hover(2, 15))
  vim.api.nvim_buf_set_lines(0, 2, 3, false, { '    __local float tile[SIZE * 2];' })
  expect('LDS 512', hint(2))
  vim.cmd('silent write')
  expect('inst', hint(4))
  vim.cmd('KernelLens isa')
  expect('s_endpgm', view('isa'))
  vim.cmd('wincmd p')
  vim.api.nvim_buf_set_lines(0, 0, 0, false, { 'broken' })
  expect('STALE', view('isa'))
  vim.api.nvim_buf_set_lines(0, 0, 1, false, {})
  vim.cmd('KernelLens target gfx1100')
  expect('^; tile on gfx1100[^\n]*\n; VGPR', view('isa'))
  vim.cmd('silent write')
  open('tile.cl')
  expect('^VGPR', hint(2))
  vim.cmd('KernelLens report')
  expect('waves per SIMD.*now: %d', view('report'))
end)

check('a pick in a CUDA file leaves OpenCL files alone', function()
  open('empty.cu', '__global__ void empty() {}')
  expect('^sm_', require('kernel-lens').status)
  vim.cmd('KernelLens target sm_75')
  expect('^sm_75', require('kernel-lens').status)
  open('tile.cl')
  expect('^gfx1100$', require('kernel-lens').status)
end)

check('an unsaved header counts', function()
  open('size.h')
  vim.api.nvim_buf_set_lines(0, 0, 1, false, { '#define SIZE 32' })
  open('tile.cl')
  expect('LDS 256', hint(2))
end)

check('a kernel in a Python string has hints, and other Python is left alone', function()
  open('plain.py', 'print(1)')
  expect('^table$', function()
    return type(vim.b.kernel_lens_status)
  end)
  assert(not vim.lsp.inlay_hint.is_enabled({ bufnr = 0 }))
  open('host.py', 'SOURCE = """\n' .. TILE:gsub('#include "size.h"', '#define SIZE 8') .. '"""')
  expect('LDS 32', hint(3))
  expect('LspInlayHint:Comment', function()
    return vim.wo.winhighlight
  end)
end)

check('a sweep', function()
  open('swept.cl', (TILE:gsub('#include "size.h"', '#define SIZE 64')))
  expect('LDS 256', hint(2))
  code_action('Sweep')
  expect('SIZE.*512', view('sweep'))
end)

check('a spill', function()
  open(plugin .. '/../../fixtures/kernels/spill.cl')
  expect('code = "spill"', function()
    return vim.inspect(vim.diagnostic.get(0))
  end)
  expect('^spills %d+, VGPR', hint(8))
end)

check('assembly for a GPU: hints and hover', function()
  local wait = 's_waitcnt vmcnt(0)\ns_cbranch_scc1 top'
  open('wave_gfx90a.s', 'top:\nglobal_load_dword v1, v0, s[0:1]\n' .. wait)
  expect('cy/wave, latency%-bound', hint(1))
  expect('^waits for line 2', hint(3))
  expect('2: global_load_dword', hover(3, 0))
end)

check('a loop: hints, hover, edit, symbols, report', function()
  open('chain.s', 'chain:\n.L1:\n\timulq %rcx, %rax\n\tdecq %rdi\n\tjne .L1\n\tret')
  expect('cy/iter', hint(2))
  assert(
    vim.deep_equal(vim.fn.getcompletion('KernelLens target sandy', 'cmdline'), { 'sandybridge' })
  )
  vim.cmd('KernelLens target skylake')
  expect('^3.0 cy/iter, latency via rax %(skylake%)$', hint(2))
  expect('^1.0 cy  lat 3  carried$', hint(3))
  expect('KernelLensHeadline', function()
    return vim.inspect(
      vim.api.nvim_buf_get_extmarks(0, -1, { 1, 0 }, { 1, -1 }, { details = true })
    )
  end)
  expect('Carried chain', hover(2, 0))
  vim.api.nvim_buf_set_lines(0, 3, 3, false, { '\timulq %rdx, %rax' })
  expect('^6.0 cy/iter', hint(2))
  vim.lsp.buf.document_symbol()
  expect('L1: 6.0 cy/iter', function()
    return vim.inspect(vim.fn.getloclist(0))
  end)
  vim.cmd('lclose | silent write | KernelLens')
  expect('6.0 cy/iter.*p1.*imulq %%rdx, %%rax[^\n]*carried', view('report'))
  expect('One simulated run.*EEE', view('report'))
end)

check('a loop that cannot be timed says why', function()
  open('call.s', '.L1:\n\tcall f\n\tjmp .L1')
  expect('cy/iter', hint(1))
  vim.cmd('KernelLens time-loop')
  vim.cmd('KernelLens report')
  expect('Not timed', view('report'))
end)

check('markers, by code action and by command', function()
  open('chain.s')
  local before = text()
  vim.api.nvim_win_set_cursor(0, { 3, 0 })
  code_action('OSACA')
  expect('OSACA%-BEGIN.*imulq.*jne .L1.*OSACA%-END', text)
  vim.cmd('KernelLens unmark')
  expect('^' .. vim.pesc(before) .. '$', text)
  vim.cmd('3,4KernelLens mark')
  expect('L1:.*LLVM%-MCA%-BEGIN.*imulq.*imulq.*LLVM%-MCA%-END.*decq', text)
  vim.cmd('silent edit!')
  vim.cmd('KernelLens unmark')
  expect('no markers', last_message)
end)

check('hints switch off and on', function()
  vim.cmd('KernelLens hints')
  expect('^$', hint(2))
  vim.cmd('KernelLens hints')
  expect('cy/iter', hint(2))
end)

check('a saved kernel-lens.toml applies, and pins the target', function()
  open('kernel-lens.toml')
  vim.api.nvim_buf_set_lines(0, 0, -1, false, { 'cpu = "znver3"' })
  vim.cmd('silent write')
  open('chain.s')
  expect('znver3', hint(2))
  vim.cmd('KernelLens target skylake')
  expect('Change it there', last_message)
end)

check('tuning fills a window, can be cancelled, and applies the fastest', function()
  local source = vim.fn.readfile(plugin .. '/../../fixtures/kernels/tunable.cl')
  open('tunable.cl', table.concat(source, '\n'))
  expect('VGPR', hint(6))
  local buffer = vim.api.nvim_get_current_buf()
  vim.cmd('6 | KernelLens tune')
  expect('Tuning twice: 3 of 4, running.*wrong result.*█', view('times'))
  vim.cmd('normal c')
  expect('cancelled %(a applies STEP=[12]', view('times'))
  vim.cmd('normal a')
  expect('#define STEP [12]\n', function()
    return text(buffer)
  end)
  vim.cmd('close | 6')
  code_action('Time this kernel')
  expect('Timing twice: 1 of 1, finished.*fastest of 1 timed run', view('times'))
  vim.cmd('close | silent edit!')
end)

check('a profile gives hints, a list of the hottest lines, and lines against time', function()
  open('hot.s', 'hot:\n.L1:\n\timulq %rcx, %rax\n\tjmp .L1')
  local header, sample = 'Sample_Timestamp,Instruction,Instruction_Comment', '%d,s_barrier,hot.s:%d'
  local rows = { header, sample:format(0, 3), sample:format(1, 3), sample:format(2, 4) }
  vim.fn.writefile(rows, 'my samples.csv')
  assert(vim.fn.getcompletion('KernelLens profile my', 'cmdline')[1] == 'my samples.csv')
  vim.cmd('KernelLens profile my samples.csv')
  expect('^67%%, waits for a barrier.*lat 3', hint(3))
  vim.cmd('KernelLens hottest')
  expect('hot.s|3| 67%%.*imulq', text)
  vim.cmd('cclose | KernelLens report')
  expect('share over time\n3 +67%%[^\n]*██  imulq', view('report'))
  vim.cmd('close | KernelLens profile')
  expect('^1%.0 cy', hint(3))
end)

check('a loop in C has a hint, and a cure that makes it faster', function()
  open('dot.c', table.concat(vim.fn.readfile(plugin .. '/../../docs/examples/dot.c'), '\n'))
  expect('^3.0 cy/element', hint(3))
  -- The cures are compiled after the hint has come.
  expect('Cures', function()
    vim.cmd('silent! fclose!')
    local shown = hover(3, 2)
    vim.wait(60000, function()
      return type(shown()) == 'string'
    end)
    return shown()
  end)
  vim.cmd('silent! fclose!')
  code_action('math %-march=znver3')
  expect('^// kernel%-lens:', text)
  vim.cmd('silent write')
  expect('^0.13 cy/element', hint(4))
end)

check('real Lisp is left alone', function()
  open('square.cl', ';;; Squares.\n(defun square (x) (* x x))')
  assert(vim.bo.filetype == 'lisp' and #vim.lsp.get_clients({ bufnr = 0 }) == 0)
  vim.cmd('KernelLens isa')
  expect('Open a file with a GPU kernel', last_message)
end)

check('completion, help, health and the log', function()
  assert(vim.deep_equal(vim.fn.getcompletion('KernelLens re', 'cmdline'), { 'report', 'restart' }))
  assert(vim.deep_equal(vim.fn.getcompletion('KernelLens mark o', 'cmdline'), { 'osaca' }))
  for _, name in ipairs(vim.fn.getcompletion('KernelLens ', 'cmdline')) do
    vim.cmd.help(':KernelLens-' .. name)
    expect(vim.pesc('*:KernelLens-' .. name .. '*'), vim.api.nvim_get_current_line)
  end
  vim.cmd('silent checkhealth kernel-lens')
  expect('OK.*kernel%-lens %d.*Toolchain.*clang', text)
  assert(not text():find('ERROR'), text())
  vim.cmd('silent KernelLens log')
  expect('kernel%-lens [%d.]+ started', text)
end)
