%% An ExUnit formatter that writes one record for each suite, as results/record.go reads it.
%% It is in Erlang so that it can be loaded before Elixir starts.
-module('Elixir.Loopproof.Formatter').
-behaviour(gen_server).
-export([install/0, init/1, handle_cast/2, handle_call/3]).

%% Adds itself to the default formatters.
-spec install() -> ok.
install() ->
    persistent_term:put(?MODULE, filename:dirname(os:getenv("EXUNIT_PROBE_FILE"))),
    application:set_env(ex_unit, formatters, ['Elixir.ExUnit.CLIFormatter', ?MODULE], [{persistent, true}]).

-spec init(term()) -> {ok, file:io_device()}.
init(_Options) ->
    %% Runners that the tests start are left alone.
    os:unsetenv("EXUNIT_PROBE_FILE"),
    os:putenv("ERL_AFLAGS", hd(string:split(os:getenv("ERL_AFLAGS", ""), " -eval catch(begin{"))),
    Name = integer_to_list(os:system_time()) ++ "-" ++ os:getpid(),
    {ok, File} = file:open(filename:join([persistent_term:get(?MODULE), "suites", Name]), [append, raw]),
    write(File, #{runner => <<"ExUnit">>}),
    {ok, File}.

-spec handle_call(term(), term(), file:io_device()) -> {reply, ok, file:io_device()}.
handle_call(_Request, _From, File) -> {reply, ok, File}.

-spec handle_cast(term(), file:io_device()) -> {noreply, file:io_device()}.
handle_cast(Event, File) ->
    try
        lists:foreach(fun(Entry) -> write(File, Entry) end, entries(Event))
    catch
        _:_ -> write(File, #{incomplete => <<"loopproof cannot read the results of this version of ExUnit">>})
    end,
    {noreply, File}.

-spec entries(term()) -> [map()].
entries({test_finished, #{state := {excluded, _}}}) ->
    [];
entries({test_finished, Test}) ->
    #{name := Name, tags := #{file := Path} = Tags, state := State} = Test,
    Title = case atom_to_binary(Name, utf8) of <<"test ", Rest/binary>> -> Rest; Whole -> Whole end,
    {Status, Output} = outcome(State, Test),
    Doc = maps:get(test_type, Tags, test) =:= doctest,
    [#{test => #{suite => Path, file => Path, name => Title, status => Status, output => Output, doc => Doc}}];
entries({module_finished, #{state := {failed, Failures}, name := Name} = Module}) ->
    [#{broken => #{suite => 'Elixir.Kernel':inspect(Name), output => explain(format_test_all_failure, Module, Failures)}}];
entries(max_failures_reached) ->
    [#{incomplete => <<"ExUnit stopped at its limit of failures">>}];
entries(Event) when element(1, Event) =:= suite_finished ->
    [#{exit => 0}];
entries(_) ->
    [].

-spec outcome(term(), map()) -> {binary(), binary()}.
outcome(nil, _) -> {<<"passed">>, <<>>};
outcome({skipped, Why}, _) -> {<<"skipped">>, Why};
outcome({invalid, _}, _) -> {<<"failed">>, <<"setup_all failed">>};
outcome({failed, Failures}, Test) -> {<<"failed">>, explain(format_test_failure, Test, Failures)}.

-spec explain(atom(), map(), list()) -> binary().
explain(Format, Subject, Failures) ->
    iolist_to_binary('Elixir.ExUnit.Formatter':Format(Subject, Failures, 1, 120, fun(_, Plain) -> Plain end)).

-spec write(file:io_device(), map()) -> ok.
write(File, Entry) -> ok = file:write(File, [json(Entry), $\n]).

-spec json(map() | binary() | boolean() | integer()) -> iodata().
json(Map) when is_map(Map) ->
    ["{", lists:join(",", [["\"", atom_to_list(Key), "\":", json(Value)] || {Key, Value} <- maps:to_list(Map)]), "}"];
json(Text) when is_binary(Text) ->
    ["\"", [if C < 32; C =:= $"; C =:= $\\ -> io_lib:format("\\u~4.16.0b", [C]); true -> C end || <<C>> <= Text], "\""];
json(Other) ->
    io_lib:format("~w", [Other]).
