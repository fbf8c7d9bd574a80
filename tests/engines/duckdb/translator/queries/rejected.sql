-- SQL that Spark rejects must get no answer. The few lines that it accepts mark where its rules end.
select n from numbers where rank() over (order by n) = 1
select j from numbers group by j having rank() over (order by j) = 1
select sum(rank() over (order by n)) from numbers
select count(*) from numbers group by rank() over (order by n)
select rank() over (order by rank() over (order by n)) from numbers -- refused
select n, count(*) from numbers
select n from numbers group by j
select j from numbers group by j order by n
select j from numbers group by j having n > 1
select count(*) from numbers group by 1
select count(*) c from numbers group by c
select n from numbers order by count(*)
select j from numbers order by max(n)
select 1 from numbers order by max(n)
select distinct j from numbers order by n
select n from numbers order by -1
select n from numbers group by -1
select n + count(*) from numbers group by all
select grouping(j) from numbers group by j
select grouping(n) from numbers group by rollup (j)
select j from numbers group by j having grouping(j) = 0
select rank() over (order by n rows between 1 preceding and current row) from numbers
select row_number() over (order by n range between unbounded preceding and current row) from numbers
select lag(n) over (order by n rows between 2 preceding and current row) from numbers
select sum(n) over (order by n rows between 1 following and 1 preceding) from numbers
select sum(n) over (order by n rows between current row and 1 preceding) from numbers -- refused
select sum(n) over (order by n rows between 1 preceding and 3 preceding) from numbers
select sum(n) over (order by n rows between unbounded following and current row) from numbers
select sum(n) over (order by n rows 1 following) from numbers -- refused
select sum(n) over (range between current row and unbounded following) from numbers
select sum(n) over (range between unbounded preceding and unbounded following) from numbers
select sum(n) over (rows between 1 preceding and current row) from numbers
select sum(n) over (order by n, j range between 1 preceding and current row) from numbers
select sum(n) filter (where j > 0) over () from numbers where n < 4
select rank() filter (where j > 0) over (order by n) from numbers
select ntile(0) over (order by n) from numbers
select ntile(j) over (order by n) from numbers
select ntile(2L) over (order by n) from numbers
select lag(n, 1, j) over (order by n) from numbers where n < 4
select median(n) over (order by n) from numbers
select percentile_cont(0.5) within group (order by n) over (order by n) from numbers
select percentile_disc(distinct 0.5) within group (order by n) from numbers
select sum(n) over w from numbers window w as (order by n), w as (order by j)
select sum(n) respect nulls from numbers
select listagg(distinct t) within group (order by n) from texts
select count(*) filter (where count(*) > 1) from numbers
select count(*) filter (where j in (select 1)) from numbers
select count() from numbers
select count(numbers.*) from numbers
select max(attrs) from dataset
with a as (select 1), a as (select 2) select * from a
with a(x, x) as (select 1, 2) select x from a
select x from (select 1 x, 1 x)
select 1 as p, 1 as p, p + 1
select 1 as p, 2 as p order by p
select n as p, rank() over (order by p) from numbers
select n + 1 as p, sum(p) from numbers group by n
select n + 1 as p, (select p) from numbers
select n from numbers a, numbers b
select 1 from numbers a join numbers b on 1
select 1 from numbers a natural cross join numbers b
select 1 from numbers a natural join numbers b on true
select 1 from numbers a join numbers b on rank() over (order by a.n) = 1
select n from numbers limit 1L
select n from numbers limit 1.5
select n from numbers order by n limit cast(1 as tinyint)
select n from numbers order by n limit 1, 2
select n from numbers order by n fetch first 2 rows only
select n from numbers order by n offset 1 limit 2
select n from numbers order by n limit 2 where n > 1
select n from numbers order by n union all select 1
select n from numbers limit 1 union all select 1
select n from numbers union select 1 order by n + j
select n, from numbers
select n,, j from numbers
select * from numbers,
select coalesce(n, 1,) from numbers
select n from numbers where n in (1, 2,)
select n from numbers where n notnull
select n from numbers where n isnull
select n from numbers where n between symmetric 2 and 1
select n from numbers where n = any (select 1)
select n from numbers where n > 1 && n < 3
select n as 'p' from numbers
select n "p" from numbers
select top 1 n from numbers
select n from numbers group by
select n from numbers as a (p)
select 128Y
select 40000S
select 9223372036854775808L
select 1e400
select 1e39F
select 1_000
select cast(1 as varchar)
select cast(1 as double precision)
select cast(1 as int(3))
select cast(1 as int[])
select cast('2024-01-01' as timestamp with time zone)
select cast(1 as decimal(3,1,1))
select cast(1 as number)
select 1 :: int unsigned
select cast(true as binary)
select try_cast(date '2024-01-01' as int)
select try_cast(timestamp '2024-01-01' as boolean)
select cast(array(1) as array<date>)
select true > 'a', true > 1
select date '2024-01-01' = 1
select array(1) = array('a')
select 1 in (true)
select named_struct('a', 1) in (named_struct('b', 1))
select (1, 2) in (select 1)
select 1 in (select true)
select coalesce(true, 'a')
select interval 1 day > 'a'
select interval 1 day + interval 1 month
select date '2024-01-01' + interval 1 month 1 day
select interval 1 week > interval 1 day
select interval 1 millisecond > interval 1 day
select interval '1 day' > interval 1 hour
select date '2024-01-01' + '1'
select date '2024-01-01' + null -- refused
select map(null, 1)
select map(1, 1, 1, 2)
select map(map(1, 1), 1)
select array_contains(array(1), null)
select array_position(array(1), null)
select array_remove(array(1), null)
select array_append(array(1), 1.5)
select map_contains_key(map(1, 1), null)
select element_at(array(1), 1L)
select element_at(array(1), '1')
select element_at(array(1), 1.5)
select array(1)[1L]
select map(1, 2)['1']
select array_join(array(1), ',')
select concat_ws(',', array(1))
select sort_array(array(1), null) -- refused
select round(1.5, 1L), round(1.5, '1') -- refused
select ceil(1.5, 1L)
select floor(1.5, '1')
select sequence(1, 3, 1.0)
select stack(2L, 1, 2)
select explode(array(1)) + 1
select explode(array(n)), count(*) from numbers
select transform(array(1), (a, a) -> a)
select transform(array(1), e -> count(*))
select filter(array(1), e -> null)
select aggregate(array(1), 0, (a, a) -> a)
select upper(distinct 'a')
select upper('a') over ()
select timestampadd('day', 1, timestamp '2024-01-01')
select timestampdiff('day', timestamp '2024-01-01', timestamp '2024-01-03')
select extract('year' from date '2024-01-01')
select extract(year, date '2024-01-01')
select trim('a', 'aba'), ltrim('a', 'aba')
select substring('abc' for 2)
select position('a' in 'abc', 2)
select 'a' like 'a' escape ''
select 'a' like any ('a', 'b') escape '#'
select 'a' like any (t) from texts
select 'a' like 'a' like 'true'
select 1 in (1) in (true)
select 1 between 0 and 2 between true and true
select 1 is unknown
select case when 1 then 2 end
select case 1 end
select nanvl('a', true)
select percentile(n, 1, 2, 3) from numbers
select percentile_approx(n, 0.5, 200.5) from numbers
select first(n, 'true') from numbers
select date_format(ts, 'YYYY') from moments
select to_char(ts, 1) from moments
select from_json('{}', 1)
select (select n from numbers)
select (select b.n from numbers b where b.j = a.j) from numbers a
select (select max(a.n) from numbers b) from numbers a
select (select max(a.n + b.n) from numbers b) from numbers a
select n from numbers a where exists (select 1 from numbers b having max(a.n + b.n) > 1)
select n from numbers a where exists (select 1 from numbers b where exists (select 1 from numbers c where c.n = a.n + 58))
select n from numbers a where n in (select a.n from numbers b) and n < 2 order by 1
select n from numbers a where n in (select max(b.n) from numbers b group by a.j)
select n from numbers a where n in (select b.n from numbers b order by a.j limit 1)
select n from numbers a where exists (select 1 from (select * from numbers b where b.n = a.n) p full join texts q on p.n = q.n)
select n from numbers a where exists (select 1 from texts q left join (select * from numbers b where b.n = a.n) p on p.n = q.n)
select n from numbers a where exists (select b.n from numbers b where b.n = a.n intersect select 1)
select n from numbers a where exists (select rank() over (order by a.n) from numbers b)
select n from numbers a where exists (select explode(array(a.n)) from numbers b) and n = 1
select (select count(*) from numbers b where b.n > a.n group by b.j) from numbers a where n = 58
select n from numbers order by (select 1), n limit 1
select n from numbers a order by n in (select 1), n limit 1
select count(*) from numbers group by (select 1)
select (select max(n) from numbers b where b.j = a.j), count(*) from numbers a group by j order by 1
select count(*) from numbers a group by (select max(n) from numbers b where b.j = a.j) order by 1
select * from values ((select 1))
select * from values (count(1))
select * from values (1), ('a')
select * from range(1, 5, 0)
select 1 union select true
select array(1) union select 1
select n from numbers qualify n = 1
select * except (n, n) from numbers
select * from numbers a, (select a.n) b
select 1 from numbers having n > 1
select n from numbers where 1
select t from texts where t
select timestamp_seconds('1')
select element_at(array(1), null)
select parse_url(1, 'HOST')
